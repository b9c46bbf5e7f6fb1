#pragma once

#include "core/base/Progress.h"
#include "core/graph/Finishes.h"
#include "core/graph/SweepInput.h"

namespace tracemend {

/// A page is closed at about this many nodes, which leaves room for those that repairs add.
inline constexpr Index defaultPageFill = Graph::pageSize / 8 * 7;

struct BuiltGraph {
    Graph graph;
    std::optional<Finishes> finishes; ///< If building found them on the way.
};

/// Builds the graph of a recorded run in one sweep over time. Each edge that the sweep makes leads from an earlier
/// node to a later one, so only stored edges and repairs can close a cycle. O(n log threads).
///
/// `earlier` is any graph of the same trace, or null. It changes nothing in the result, but the sweep then covers only
/// the stretch in which the inputs differ, and the other pages are shared.
BuiltGraph buildGraph(const Repaired& state, SweepInput input, const Graph* earlier, Progress& progress,
                      Index pageFill = defaultPageFill);

/// The graph of an ET: its own nodes and edges, with the order kept through the nodes that are left out. It
/// shares the pages that are the same in `earlier`, which is any graph of that ET, or null.
Graph buildStoredGraph(const Repaired& state, const Scope& scope, const Graph* earlier);

} // namespace tracemend
