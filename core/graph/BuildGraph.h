#pragma once

#include "core/base/Progress.h"
#include "core/graph/CallOrder.h"
#include "core/graph/Graph.h"
#include "core/graph/Scope.h"
#include "core/graph/Waits.h"

namespace tracemend {

struct GraphInput {
    const Repaired& state;
    const CallOrder& calls;
    const DeviceSchedule& schedule;
    const Waits& waits;
    const Scope& scope;
};

/// Builds the graph of a recorded run in one sweep over time. Each edge that the sweep makes leads from an earlier
/// node to a later one, so only stored edges and repairs can close a cycle. O(n log threads).
Graph buildGraph(const GraphInput& input, Progress& progress);

/// The graph of an ET: its own nodes and edges, with the order kept through the nodes that are left out.
Graph buildStoredGraph(const Repaired& state, const Scope& scope);

} // namespace tracemend
