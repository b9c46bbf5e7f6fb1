#include "core/graph/Neighbours.h"

namespace tracemend {
namespace {

void add(const Graph& graph, const Edge& edge, NodeIndex to, bool throughGaps, std::vector<NodeEdge>& found)
{
    const auto [fromOp, toOp] = graph.opsOf(edge, to);
    if (!throughGaps)
        found.push_back({edge.from, to, edge.kind, edge.origin});
    else if (fromOp != none && toOp != none)
        found.push_back({graph.nodeOf[fromOp], graph.nodeOf[toOp], edge.kind, edge.origin});
}

/// Several edges of the graph can stand for one between ops. The kind that is not mere order says more.
void dropRepeats(std::vector<NodeEdge>& edges)
{
    std::ranges::stable_sort(edges, {}, [](const NodeEdge& edge) {
        return std::tuple(edge.to, edge.from, edge.kind == EdgeKind::ProgramOrder);
    });
    edges.erase(std::unique(edges.begin(), edges.end(),
                            [](const NodeEdge& a, const NodeEdge& b) { return a.from == b.from && a.to == b.to; }),
                edges.end());
}

} // namespace

std::vector<NodeEdge> edgesInto(const Graph& graph, std::span<const NodeIndex> nodes, bool throughGaps)
{
    std::vector<NodeEdge> found;
    for (const NodeIndex first : nodes) {
        for (NodeIndex node = first; node != none;) {
            NodeIndex gap = none;
            for (const Edge& edge : graph.edgesTo(node)) {
                add(graph, edge, node, throughGaps, found);
                if (throughGaps && edge.kind == EdgeKind::ProgramOrder && graph.node(edge.from).role == NodeRole::Gap)
                    gap = edge.from;
            }
            node = gap;
        }
    }
    dropRepeats(found);
    return found;
}

std::vector<NodeEdge> edgesOutOf(const Graph& graph, std::span<const NodeIndex> nodes, bool throughGaps)
{
    std::vector<NodeEdge> found;
    if (nodes.empty())
        return found;
    std::vector<bool> wanted(graph.indexLimit());
    for (const NodeIndex node : nodes)
        wanted[node] = true;
    for (Index page = graph.reordered() ? 0 : std::ranges::min(nodes) >> Graph::pageBits; page < graph.pageCount();
         ++page) {
        const EdgePage& edges = graph.edgesOfPage(page);
        for (Index at = 0; at < edges.all.size(); ++at) {
            const Edge& edge = edges.all[at];
            if (!wanted[edge.from])
                continue;
            const NodeIndex to =
                Graph::firstOfPage(page) +
                static_cast<Index>(std::ranges::upper_bound(edges.starts, at) - edges.starts.begin() - 1);
            add(graph, edge, to, throughGaps, found);
            if (throughGaps && edge.kind == EdgeKind::ProgramOrder && graph.node(to).role == NodeRole::Gap)
                wanted[to] = true;
        }
    }
    dropRepeats(found);
    return found;
}

std::vector<OpDependency> edgesAround(const Graph& graph, OpIndex op)
{
    std::vector<OpDependency> found;
    if (graph.nodeOf[op] == none)
        return found;
    const std::span<const NodeIndex> node(&graph.nodeOf[op], 1);
    for (const NodeEdge& edge : edgesInto(graph, node, true))
        found.push_back({graph.node(edge.from).op, op, edge.kind, edge.origin});
    for (const NodeEdge& edge : edgesOutOf(graph, node, true)) {
        if (edge.to != edge.from)
            found.push_back({op, graph.node(edge.to).op, edge.kind, edge.origin});
    }
    return found;
}

} // namespace tracemend
