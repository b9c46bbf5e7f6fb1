#pragma once

#include "core/graph/Graph.h"
#include "core/graph/Scope.h"
#include "core/graph/rules/CallOrder.h"
#include "core/graph/rules/Waits.h"

namespace tracemend {

// This is the only header of this folder that other code includes.

/// What a build remembers so that the next one can skip the pages that a repair leaves alone.
struct BuildLog;

/// What the rules found.
struct Dependencies {
    std::shared_ptr<const CallOrder> calls;
    std::shared_ptr<const DeviceSchedule> schedule;
    std::shared_ptr<const Waits> waits;
};

struct BuiltGraph {
    Graph graph;
    std::shared_ptr<const BuildLog> log;
    bool resumed = false; ///< Whether its last pages are those of the earlier graph.
};

/// A page is closed at about this many nodes, which leaves room for those that repairs add.
inline constexpr Index defaultPageFill = Graph::pageSize / 8 * 7;

/// Makes the nodes and edges of a recorded run in one pass over time, which we call a build. Each edge leads from an
/// earlier node to a later one, so only stored edges and repairs can close a cycle. O(n log threads).
///
/// `earlier` is the log of any build of the same trace, or null. It changes nothing in the result, but the build then
/// covers only the interval in which the inputs differ, and shares the other pages.
BuiltGraph buildGraph(const Repaired& state, const Scope& scope, const Dependencies& dependencies,
                      const BuildLog* earlier, const Progress& progress, Index pageFill = defaultPageFill);

} // namespace tracemend
