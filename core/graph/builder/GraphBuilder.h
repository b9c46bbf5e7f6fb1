#pragma once

#include "core/graph/Graph.h"
#include "core/graph/Scope.h"
#include "core/graph/rules/CallOrder.h"
#include "core/graph/rules/Waits.h"

namespace tracemend {

// This is the only header of this folder that other code includes.

/// What the rules found.
struct Dependencies {
    std::shared_ptr<const CallOrder> calls;
    std::shared_ptr<const DeviceSchedule> schedule;
    std::shared_ptr<const Waits> waits;
};

/// Makes the nodes and edges of a recorded run in one pass over time, which we call a build. Each edge leads from an
/// earlier node to a later one, so only stored edges and repairs can close a cycle. O(n log threads).
Graph buildGraph(const Repaired& state, const Scope& scope, const Dependencies& dependencies, const Progress& progress);

} // namespace tracemend
