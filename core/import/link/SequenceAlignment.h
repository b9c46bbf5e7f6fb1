#pragma once

#include "core/base/Types.h"

#include <functional>
#include <span>
#include <vector>

namespace tracemend {

struct Pairing {
    Index left = none;
    Index right = none;
};

/// The longest run of `anchors`, which ascend by `left`, that ascends by `right` too. O(n log n).
std::vector<Pairing> consistentAnchors(const std::vector<Pairing>& anchors);

/// Aligns two sequences of tokens from their starts, in time linear in their length. It follows the diagonal, and
/// after a difference resumes at the nearest place where several tokens agree again. `match(left, right)` is called
/// in ascending order for each pair proposed, and may refuse it. A right token of `none` equals any.
void alignSequences(std::span<const Index> left, std::span<const Index> right,
                    const std::function<bool(Index, Index)>& match);

} // namespace tracemend
