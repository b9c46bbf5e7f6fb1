#include "core/graph/EditEdges.h"

#include "core/base/Parallel.h"

#include <atomic>

namespace tracemend {

void editEdges(Graph& graph, std::span<const Dependency> stored, std::span<const Dependency> added,
               const std::set<OpEdge>& removed)
{
    const auto dependency = [&](Index at) -> const Dependency& {
        return at < stored.size() ? stored[at] : added[at - stored.size()];
    };
    std::vector<std::vector<Index>> insertions(graph.pageCount());
    for (Index at = 0; at < stored.size() + added.size(); ++at) {
        const Dependency& edge = dependency(at);
        const bool cut = at < stored.size() && removed.contains({edge.from, edge.to});
        if (!cut && graph.nodeOf[edge.from] != none && graph.nodeOf[edge.to] != none)
            insertions[graph.nodeOf[edge.to] >> Graph::pageBits].push_back(at);
    }
    std::vector<bool> loses(graph.nodeOf.size());
    for (const OpEdge& edge : removed)
        loses[edge.second] = true;
    const auto isAffected = [&](const Node& node) { return node.opReached() != none && loses[node.opReached()]; };

    std::atomic<bool> backwards = false;
    parallelFor(graph.pageCount(), [&](std::size_t number) {
        const auto page = static_cast<Index>(number);
        const std::span<const Node> nodes = graph.nodesOfPage(page);
        std::vector<Index> inserted = std::move(insertions[page]);
        if (inserted.empty() && (removed.empty() || std::ranges::none_of(nodes, isAffected)))
            return;
        const auto target = [&](Index at) { return graph.nodeOf[dependency(at).to]; };
        if (!std::ranges::is_sorted(inserted, {}, target))
            std::ranges::stable_sort(inserted, {}, target);
        EdgePageWriter writer(nodes.size(), graph.edgesOfPage(page).all.size() + inserted.size());
        auto next = inserted.begin();
        for (Index slot = 0; slot < nodes.size(); ++slot) {
            const NodeIndex index = Graph::firstOfPage(page) + slot;
            const bool affected = isAffected(nodes[slot]);
            for (Edge edge : graph.edgesTo(index)) {
                edge.data = edge.data || affected; // what was cut may be what implied this one
                if (!affected || !removed.contains(graph.opsOf(edge, index)))
                    writer.put(edge);
            }
            for (; next != inserted.end() && target(*next) == index; ++next) {
                const Dependency& edge = dependency(*next);
                writer.put({graph.nodeOf[edge.from], edge.kind, edge.origin, edge.control, edge.data});
                if (graph.nodeOf[edge.from] >= index)
                    backwards = true;
            }
            writer.endNode();
        }
        graph.setEdgesOfPage(page, writer.take());
    });
    if (backwards)
        graph.findOrder();
}

} // namespace tracemend
