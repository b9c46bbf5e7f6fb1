#include "core/graph/FitGaps.h"

#include "core/base/Assert.h"

namespace tracemend {

void fitGaps(Graph& graph, Nanos smallShift, const Progress& progress)
{
    TRACEMEND_ASSERT(!graph.reordered());
    const auto ends = std::make_unique_for_overwrite<Nanos[]>(graph.indexLimit());
    for (Index page = 0; page < graph.pageCount(); ++page) {
        progress.check();
        const EdgePage& edges = graph.edgesOfPage(page);
        const std::span<const Node> nodes = graph.nodesOfPage(page);
        for (Index slot = 0; slot < nodes.size(); ++slot) {
            const NodeIndex index = Graph::firstOfPage(page) + slot;
            Nanos start = 0;
            for (const Edge& edge : edges.to(slot))
                start = std::max(start, ends[edge.from]);

            if (const Node& node = nodes[slot]; node.role == NodeRole::Gap && !node.isWork) {
                const Nanos measured = node.duration + node.absorbed;
                const Nanos shift = start - (node.start - graph.begin);
                const Nanos fitted = std::abs(shift) <= smallShift ? std::max<Nanos>(0, measured - shift) : measured;
                if (fitted != node.duration) {
                    Node& gap = graph.edit(index);
                    gap.duration = fitted;
                    gap.absorbed = static_cast<std::int32_t>(measured - fitted);
                }
            }
            ends[index] = addTime(start, nodes[slot].duration);
        }
    }
}

} // namespace tracemend
