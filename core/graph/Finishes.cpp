#include "core/graph/Finishes.h"

namespace tracemend {
namespace {

/// `durationOf(index, node, start)` is asked once for each node, after all of its inputs.
template <typename DurationOf>
Finishes run(const Graph& graph, DurationOf durationOf)
{
    auto times = std::make_unique_for_overwrite<Nanos[]>(graph.indexLimit());
    auto causes = std::make_unique_for_overwrite<NodeIndex[]>(graph.indexLimit());
    NodeIndex last = none;
    Nanos latest = -1;
    graph.forEachInOrder([&](NodeIndex index, const Node& node, std::span<const Edge> edges) {
        NodeIndex cause = none;
        Nanos start = -1;
        for (const Edge& edge : edges) {
            cause = times[edge.from] > start ? edge.from : cause;
            start = std::max(start, times[edge.from]);
        }
        start = std::max<Nanos>(start, 0);
        const Nanos finish = times[index] = addTime(start, durationOf(index, node, start));
        causes[index] = cause;
        last = finish > latest || (finish == latest && index < last) ? index : last;
        latest = std::max(latest, finish);
    });
    return {std::move(times), std::move(causes), last};
}

} // namespace

Finishes findFinishes(const Graph& graph)
{
    return run(graph, [](NodeIndex, const Node& node, Nanos) { return node.duration; });
}

Finishes absorbShifts(Graph& graph, Nanos smallShift)
{
    return run(graph, [&](NodeIndex index, const Node& node, Nanos start) {
        if (node.role != NodeRole::Gap)
            return node.duration;
        const Nanos measured = node.duration + node.absorbed;
        const Nanos shift = start - (node.start - graph.begin);
        const Nanos duration = std::abs(shift) <= smallShift ? std::max<Nanos>(0, measured - shift) : measured;
        // Editing a shared page copies it; the one being read lives on in the graph that it was shared with.
        if (duration != node.duration) {
            Node& gap = graph.edit(index);
            gap.duration = duration;
            gap.absorbed = static_cast<std::int32_t>(measured - duration);
        }
        return duration;
    });
}

} // namespace tracemend
