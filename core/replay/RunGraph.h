#pragma once

#include "core/base/Progress.h"
#include "core/graph/Graph.h"

namespace tracemend {

/// When each node ends if a graph runs from time 0 with unlimited resources, so that the edges say it all.
struct NodeTimes {
    ByNode<Nanos> ends;
    NodeIndex last = none; ///< The node that ends last.

    Nanos length() const { return last == none ? 0 : ends[last]; }
    /// The input that ends last, or `none`.
    NodeIndex causeAmong(std::span<const Edge> inputs) const
    {
        const auto latest = std::ranges::max_element(inputs, {}, [this](const Edge& edge) { return ends[edge.from]; });
        return latest == inputs.end() ? none : latest->from;
    }
    Nanos startAfter(NodeIndex cause) const { return cause == none ? 0 : ends[cause]; }
};

/// The duration that each node has in the graph.
ByNode<Nanos> durationsOf(const Graph& graph);

/// Runs a graph, which must have no cycle, with any durations. O(n).
NodeTimes runGraph(const Graph& graph, ByNode<Nanos> durations, const Progress& progress);

} // namespace tracemend
