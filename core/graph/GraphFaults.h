#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// Checks a whole graph against the invariants that the rest of the code relies on, and says in words which are
/// broken. Any is a bug of ours, whatever the input. It is for the tests. O(n log n).
std::vector<std::string> findGraphFaults(const Model& model);

} // namespace tracemend
