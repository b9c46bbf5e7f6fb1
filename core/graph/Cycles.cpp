#include "core/graph/Cycles.h"

#include <numeric>
#include <queue>
#include <utility>

namespace tracemend {
namespace {

/// Tarjan's strongly connected components; only those of several nodes.
std::vector<std::vector<NodeIndex>> findComponents(const Graph& graph, const Progress& progress)
{
    std::vector<std::vector<NodeIndex>> components;
    std::vector<Index> number(graph.indexLimit(), none);
    std::vector<Index> low(graph.indexLimit(), none); // `none` again once the node has its component
    std::vector<NodeIndex> open;
    std::vector<std::pair<NodeIndex, Index>> stack;
    Index counter = 0;
    const auto enter = [&](NodeIndex node) {
        progress.check();
        number[node] = counter++;
        low[node] = number[node];
        open.push_back(node);
        stack.emplace_back(node, 0);
    };
    graph.forEachNode([&](NodeIndex first, const Node&, std::span<const Edge>) {
        if (number[first] == none)
            enter(first);
        while (!stack.empty()) {
            const NodeIndex node = stack.back().first;
            if (const std::span<const Edge> edges = graph.edgesTo(node); stack.back().second < edges.size()) {
                const NodeIndex from = edges[stack.back().second++].from;
                if (number[from] == none)
                    enter(from);
                else
                    low[node] = std::min(low[node], low[from]);
                continue;
            }
            stack.pop_back();
            if (!stack.empty())
                low[stack.back().first] = std::min(low[stack.back().first], low[node]);
            if (low[node] != number[node])
                continue;
            const auto begin = std::prev(std::find(open.rbegin(), open.rend(), node).base());
            if (open.end() - begin > 1)
                components.emplace_back(begin, open.end());
            std::for_each(begin, open.end(), [&](NodeIndex member) { low[member] = none; });
            open.erase(begin, open.end());
        }
    });
    return components;
}

/// One strongly connected component, with its own numbering of nodes and edges.
class Component {
public:
    Component(const Graph& graph, std::vector<NodeIndex> nodes, std::vector<Index>& local)
        : m_graph(graph), m_nodes(std::move(nodes))
    {
        sortNodes(local);
        const auto size = static_cast<Index>(m_nodes.size());
        for (Index at = 0; at < size; ++at)
            local[m_nodes[at]] = at;
        m_outStarts.assign(size + 2, 0);
        m_inStarts.reserve(size + 1);
        m_arcs.reserve(std::transform_reduce(m_nodes.begin(), m_nodes.end(), std::size_t{0}, std::plus(),
                                             [&](NodeIndex node) { return graph.edgesTo(node).size(); }));
        for (Index to = 0; to < size; ++to) {
            m_inStarts.push_back(static_cast<Index>(m_arcs.size()));
            for (const Edge& edge : graph.edgesTo(m_nodes[to])) {
                if (local[edge.from] != none && edge.from != m_nodes[to]) {
                    m_arcs.push_back({local[edge.from], to, &edge});
                    ++m_outStarts[local[edge.from] + 2];
                }
            }
        }
        m_inStarts.push_back(static_cast<Index>(m_arcs.size()));
        std::partial_sum(m_outStarts.begin(), m_outStarts.end(), m_outStarts.begin());
        m_out.resize(m_arcs.size());
        for (Index arc = 0; arc < m_arcs.size(); ++arc)
            m_out[m_outStarts[m_arcs[arc].from + 1]++] = arc;
        for (const NodeIndex node : m_nodes)
            local[node] = none;
    }

    Cycle analyse()
    {
        Cycle cycle;
        for (const NodeIndex node : m_nodes) {
            if (m_graph.node(node).role == NodeRole::Op)
                cycle.members.push_back(m_graph.node(node).op);
        }
        std::vector<Index> cut = findCut();
        restoreNeedless(cut);
        for (const Index arc : cut)
            cycle.cut.push_back(dependencyOf(arc));

        std::vector<Index> shortest;
        for (std::size_t at = 0; at < std::min(cut.size(), affordableSearches()); ++at) {
            std::vector<Index> loop = findPath(m_arcs[cut[at]].to, m_arcs[cut[at]].from, true);
            loop.push_back(cut[at]);
            if (shortest.empty() || loop.size() < shortest.size())
                shortest = std::move(loop);
        }
        for (const Index arc : shortest) {
            // Of the edges into and out of a gap, the one that is not mere order stands for both.
            const OpDependency step = dependencyOf(arc);
            if (step.from == none || step.to == none)
                continue;
            if (cycle.shortestLoop.empty() || m_graph.node(m_nodes[m_arcs[arc].from]).role != NodeRole::Gap) {
                cycle.shortestLoop.push_back(step);
            } else {
                OpDependency& last = cycle.shortestLoop.back();
                last = step.kind == EdgeKind::ProgramOrder ? last
                                                           : OpDependency{last.from, step.to, step.kind, step.origin};
            }
        }
        return cycle;
    }

private:
    struct Arc {
        Index from = none;
        Index to = none;
        const Edge* edge = nullptr;
        bool cut = false;
    };

    /// `local` is all `none`. A component that fills much of its interval of the graph is sorted by marks in it.
    void sortNodes(std::vector<Index>& local)
    {
        const auto [lowest, highest] = std::ranges::minmax(m_nodes);
        if ((highest - lowest) / 16 > m_nodes.size()) {
            std::ranges::sort(m_nodes);
            return;
        }
        for (const NodeIndex node : m_nodes)
            local[node] = 0;
        m_nodes.clear();
        for (NodeIndex node = lowest; node <= highest; ++node) {
            if (std::exchange(local[node], none) != none)
                m_nodes.push_back(node);
        }
    }

    OpDependency dependencyOf(Index arc) const
    {
        const Edge& edge = *m_arcs[arc].edge;
        const auto [from, to] = m_graph.opsOf(edge, m_nodes[m_arcs[arc].to]);
        return {from, to, edge.kind, edge.origin};
    }

    /// What it costs to cut an edge. One that follows the order of launch is what the recording itself says.
    std::int64_t trust(Index arc) const
    {
        const OpDependency edge = dependencyOf(arc);
        if (edge.from == none || edge.to == none)
            return std::int64_t{1} << 32;
        const bool stated = edge.origin == EdgeOrigin::Stored || edge.origin == EdgeOrigin::ByHand;
        if (m_arcs[arc].from < m_arcs[arc].to)
            return stated ? 8 : isInferred(edge.origin) ? 1 << 10 : 1 << 20;
        return edge.origin == EdgeOrigin::ByHand ? 1 : stated ? 2 : 4;
    }

    /// Takes nodes off as in a topological sort; when none is free, frees the one that is cheapest to.
    std::vector<Index> findCut()
    {
        using Entry = std::pair<std::int64_t, Index>;
        std::vector<std::int64_t> cost(m_nodes.size());
        for (Index arc = 0; arc < m_arcs.size(); ++arc)
            cost[m_arcs[arc].to] += trust(arc);
        std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
        std::vector<bool> done(m_nodes.size());
        std::vector<Index> cut;
        std::vector<Index> free{static_cast<Index>(std::ranges::min_element(cost) - cost.begin())};
        std::vector<Index> cheaper(m_nodes.size()); // most are free before the queue is needed, and so never enter it
        std::iota(cheaper.begin(), cheaper.end(), 0);
        for (std::size_t left = m_nodes.size(); left > 0;) {
            if (free.empty()) {
                for (const Index node : std::exchange(cheaper, {})) {
                    if (!done[node])
                        queue.emplace(cost[node], node);
                }
                free.push_back(queue.top().second);
                queue.pop();
            }
            const Index node = free.back();
            free.pop_back();
            if (done[node])
                continue;
            done[node] = true;
            --left;
            for (Index arc = m_inStarts[node]; arc < m_inStarts[node + 1]; ++arc) {
                m_arcs[arc].cut = !done[m_arcs[arc].from];
                if (m_arcs[arc].cut)
                    cut.push_back(arc);
            }
            for (Index at = m_outStarts[node]; at < m_outStarts[node + 1]; ++at) {
                const Index to = m_arcs[m_out[at]].to;
                if (done[to])
                    continue;
                cost[to] -= trust(m_out[at]);
                if (cost[to] == 0)
                    free.push_back(to);
                else
                    cheaper.push_back(to);
            }
        }
        return cut;
    }

    /// How many searches of the whole component are worth their time.
    std::size_t affordableSearches() const
    {
        return std::max<std::size_t>(1, std::min<std::size_t>(4096, 4'000'000 / m_arcs.size()));
    }

    void restoreNeedless(std::vector<Index>& cut)
    {
        std::ranges::stable_sort(cut, std::greater(), [this](Index arc) { return trust(arc); });
        for (std::size_t at = 0; cut.size() > 1 && at < std::min(cut.size(), affordableSearches()); ++at)
            m_arcs[cut[at]].cut = !findPath(m_arcs[cut[at]].to, m_arcs[cut[at]].from, false).empty();
        std::erase_if(cut, [this](Index arc) { return !m_arcs[arc].cut; });
    }

    /// The arcs of a shortest path; empty if there is none.
    std::vector<Index> findPath(Index from, Index to, bool throughCut) const
    {
        std::vector<Index> reachedBy(m_nodes.size(), none);
        std::vector<Index> queue{from};
        for (std::size_t next = 0; next < queue.size() && reachedBy[to] == none; ++next) {
            for (Index at = m_outStarts[queue[next]]; at < m_outStarts[queue[next] + 1]; ++at) {
                const Arc& arc = m_arcs[m_out[at]];
                if ((throughCut || !arc.cut) && arc.to != from && reachedBy[arc.to] == none) {
                    reachedBy[arc.to] = m_out[at];
                    queue.push_back(arc.to);
                }
            }
        }
        std::vector<Index> path;
        for (Index node = to; reachedBy[node] != none; node = m_arcs[reachedBy[node]].from)
            path.push_back(reachedBy[node]);
        std::ranges::reverse(path);
        return path;
    }

    const Graph& m_graph;
    std::vector<NodeIndex> m_nodes;
    std::vector<Arc> m_arcs; ///< Grouped by `to`.
    std::vector<Index> m_inStarts;
    std::vector<Index> m_out;
    std::vector<Index> m_outStarts;
};

} // namespace

std::vector<Cycle> findCycles(const Graph& graph, const Progress& progress)
{
    std::vector<Cycle> cycles;
    if (!graph.cyclic())
        return cycles;
    std::vector<std::vector<NodeIndex>> components = findComponents(graph, progress);
    std::vector<Index> local(graph.indexLimit(), none);
    for (std::vector<NodeIndex>& nodes : components)
        cycles.push_back(Component(graph, std::move(nodes), local).analyse());
    std::ranges::stable_sort(cycles, std::greater(), [](const Cycle& cycle) { return cycle.members.size(); });
    graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge> edges) {
        for (const Edge& edge : edges) {
            const OpDependency loop{node.op, node.op, edge.kind, edge.origin};
            if (edge.from == index)
                cycles.push_back({{loop.to}, {loop}, {loop}});
        }
    });
    return cycles;
}

} // namespace tracemend
