#pragma once

#include "core/graph/Graph.h"
#include "core/repair/Repaired.h"

namespace tracemend {

/// Gives the nodes of a graph that was built from the recorded times the durations that repairs ask for. Returns the
/// operators that are to shrink by more than their own time. O(n) if any op on the host is overridden.
std::vector<OpIndex> applyDurationOverrides(Graph& graph, const Repaired& state);

} // namespace tracemend
