#include "core/replay/RunGraph.h"

#include "core/base/Assert.h"

namespace tracemend {

ByNode<Nanos> durationsOf(const Graph& graph)
{
    ByNode<Nanos> durations(graph.indexLimit());
    graph.forEachNode(
        [&](NodeIndex index, const Node& node, std::span<const Edge>) { durations[index] = node.duration; });
    return durations;
}

NodeTimes runGraph(const Graph& graph, ByNode<Nanos> durations, const Progress& progress)
{
    TRACEMEND_ASSERT(!graph.cyclic() && durations.size() == graph.indexLimit());
    // Each node's duration turns into its end, which saves a second table.
    NodeTimes times{std::move(durations)};
    graph.forEachNodeInOrder([&](NodeIndex index, const Node&, std::span<const Edge> edges) {
        progress.check();
        const Nanos end = addTime(times.startAfter(times.causeAmong(edges)), times.ends[index]);
        times.ends[index] = end;
        if (times.last == none || end > times.length() || (end == times.length() && index < times.last))
            times.last = index;
    });
    return times;
}

} // namespace tracemend
