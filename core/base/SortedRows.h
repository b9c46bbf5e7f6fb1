#pragma once

#include <algorithm>
#include <span>

namespace tracemend {

/// The rows of a sorted list that have one key. Clang 14 cannot compile the standard's ranges::equal_range.
template <typename Rows, typename Key, typename KeyOf>
auto rowsWith(Rows& rows, Key key, KeyOf keyOf)
{
    return std::span(std::ranges::lower_bound(rows, key, {}, keyOf), std::ranges::upper_bound(rows, key, {}, keyOf));
}

} // namespace tracemend
