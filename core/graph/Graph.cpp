#include "core/graph/Graph.h"

#include <numeric>

namespace tracemend {
namespace {

/// Depth first from each node in turn, so that nodes keep their order wherever their dependencies allow.
void findOrder(Graph& graph)
{
    enum class Seen : std::uint8_t { No, Open, Done };
    std::vector<Seen> seen(graph.size(), Seen::No);
    std::vector<std::pair<NodeIndex, Index>> stack;
    graph.order.reserve(graph.size());
    for (NodeIndex first = 0; first < graph.size(); ++first) {
        if (seen[first] == Seen::No)
            stack.emplace_back(first, graph.edgeStarts[first]);
        while (!stack.empty()) {
            const NodeIndex node = stack.back().first;
            seen[node] = Seen::Open;
            if (stack.back().second == graph.edgeStarts[node + 1]) {
                seen[node] = Seen::Done;
                graph.order.push_back(node);
                stack.pop_back();
                continue;
            }
            const NodeIndex from = graph.edges[stack.back().second++].from;
            graph.cyclic = graph.cyclic || seen[from] == Seen::Open;
            if (seen[from] == Seen::No)
                stack.emplace_back(from, graph.edgeStarts[from]);
        }
    }
}

void merge(Edge& known, const Edge& edge)
{
    // The edge that is harder to cut is the one to show.
    if (edge.control && !known.control) {
        known.kind = edge.kind;
        known.origin = edge.origin;
    }
    known.control = known.control || edge.control;
    known.data = known.data || edge.data;
}

/// The edges to put in, grouped by node like the graph's own.
struct Insertions {
    std::vector<Index> starts;
    std::vector<Edge> edges;

    Insertions(const Graph& graph, std::span<const Dependency> stored, std::span<const Dependency> added,
               const std::set<OpEdge>& removed)
        : starts(graph.size() + 2, 0)
    {
        const auto forEach = [&](auto visit) {
            for (const std::span<const Dependency> list : {stored, added}) {
                for (const Dependency& edge : list) {
                    const bool cut = list.data() == stored.data() && removed.contains({edge.from, edge.to});
                    if (!cut && graph.nodeOf[edge.from] != none && graph.nodeOf[edge.to] != none)
                        visit(graph.nodeOf[edge.to],
                              Edge{graph.nodeOf[edge.from], edge.kind, edge.origin, edge.control, edge.data});
                }
            }
        };
        forEach([this](NodeIndex to, const Edge&) { ++starts[to + 2]; });
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        edges.resize(starts.back());
        forEach([this](NodeIndex to, const Edge& edge) { edges[starts[to + 1]++] = edge; });
    }
};

} // namespace

NodeIndex Graph::add(const Node& node)
{
    nodes.push_back(node);
    edgeStarts.push_back(static_cast<Index>(edges.size()));
    return size() - 1;
}

void Graph::addEdge(const Edge& edge)
{
    for (std::size_t at = edgeStarts.back(); at < edges.size(); ++at) {
        if (edges[at].from == edge.from)
            return merge(edges[at], edge);
    }
    edges.push_back(edge);
}

OpEdge Graph::opsOf(const Edge& edge, NodeIndex to) const
{
    return {nodes[edge.from].op, nodes[to].role == NodeRole::Gap ? nodes[to].next : nodes[to].op};
}

void editEdges(Graph& graph, std::span<const Dependency> stored, std::span<const Dependency> added,
               const std::set<OpEdge>& removed)
{
    if (stored.empty() && added.empty() && removed.empty())
        return;
    const Insertions insertions(graph, stored, added, removed);
    std::vector<bool> loses(graph.nodeOf.size());
    for (const OpEdge& edge : removed)
        loses[edge.second] = true;

    std::vector<Edge> edges;
    edges.reserve(graph.edges.size() + insertions.edges.size());
    std::vector<Index> edgeFrom(graph.size(), 0); // 1 + where the current node's edge from each node is
    bool backwards = false;
    for (NodeIndex node = 0, oldFirst = 0; node < graph.size(); ++node) {
        const auto first = static_cast<Index>(edges.size());
        const auto put = [&](const Edge& edge) {
            if (edgeFrom[edge.from] > first) {
                merge(edges[edgeFrom[edge.from] - 1], edge);
            } else {
                edges.push_back(edge);
                edgeFrom[edge.from] = static_cast<Index>(edges.size());
            }
            backwards = backwards || edge.from >= node;
        };
        const OpIndex op = graph.opsOf({node}, node).second;
        const bool affected = op != none && loses[op];
        for (Index at = oldFirst; at < graph.edgeStarts[node + 1]; ++at) {
            Edge edge = graph.edges[at];
            edge.data = edge.data || affected; // what was cut may be what implied this one
            if (!affected || !removed.contains(graph.opsOf(edge, node)))
                put(edge);
        }
        for (Index at = insertions.starts[node]; at < insertions.starts[node + 1]; ++at)
            put(insertions.edges[at]);
        oldFirst = std::exchange(graph.edgeStarts[node + 1], static_cast<Index>(edges.size()));
    }
    graph.edges = std::move(edges);
    if (backwards)
        findOrder(graph);
}

} // namespace tracemend
