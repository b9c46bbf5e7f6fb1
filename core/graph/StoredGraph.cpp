#include "core/graph/StoredGraph.h"

#include "core/base/Parallel.h"
#include "core/graph/EditEdges.h"

#include <atomic>

namespace tracemend {
namespace {

/// An ET's edges less those that were cut. Nodes have the ET's numbers here: their places in `StoredGraph::ops`.
class UncutEdges {
public:
    explicit UncutEdges(const Repaired& state) : m_et(*state.trace.graph), m_removed(state.removed) {}

    bool isCut(NodeIndex from, NodeIndex to) const { return m_removed.contains({m_et.ops[from], m_et.ops[to]}); }

    template <typename Visit>
    void forEachInto(NodeIndex to, Visit visit) const
    {
        for (const Edge& edge : m_et.edgesTo(to)) {
            if (!isCut(edge.from, to))
                visit(edge);
        }
    }

private:
    const StoredGraph& m_et;
    const std::set<OpEdge>& m_removed;
};

/// For each node that is left out, the kept nodes that it depends on through others that are.
class Bypass {
public:
    Bypass(const Repaired& state, const Scope& scope)
        : m_ops(state.ops), m_et(*state.trace.graph), m_scope(scope), m_edges(state)
    {
    }

    /// The dependencies that keep the order through all that is left out.
    void addAll(std::vector<Dependency>& added)
    {
        for (NodeIndex to{0}; to < m_et.ops.size(); ++to) {
            if (!kept(to))
                continue;
            m_edges.forEachInto(to, [&](const Edge& edge) {
                if (kept(edge.from))
                    return;
                for (const NodeIndex from : keptBehind(edge.from)) {
                    if (from != to && !m_edges.isCut(from, to))
                        added.push_back({m_et.ops[from], m_et.ops[to], EdgeKind::Data, EdgeOrigin::Inferred});
                }
            });
        }
    }

private:
    bool kept(NodeIndex node) const { return m_scope.kept(m_et.ops[node]); }
    const Op& opOf(NodeIndex node) const { return m_ops[m_et.ops[node]]; }

    const std::vector<NodeIndex>& keptBehind(NodeIndex first)
    {
        std::vector<std::pair<NodeIndex, std::size_t>> stack;
        if (m_behind.try_emplace(first).second)
            stack.emplace_back(first, 0);
        while (!stack.empty()) {
            const NodeIndex node = stack.back().first;
            const std::span<const Edge> edges = m_et.edgesTo(node);
            if (stack.back().second < edges.size()) {
                const NodeIndex from = edges[stack.back().second++].from;
                if (!kept(from) && !m_edges.isCut(from, node) && m_behind.try_emplace(from).second)
                    stack.emplace_back(from, 0);
                continue;
            }
            m_behind[node] = gather(node);
            stack.pop_back();
        }
        return m_behind[first];
    }

    std::vector<NodeIndex> gather(NodeIndex to)
    {
        std::vector<NodeIndex> nodes;
        m_edges.forEachInto(to, [&](const Edge& edge) {
            if (kept(edge.from))
                nodes.push_back(edge.from);
            else
                std::ranges::copy(m_behind[edge.from], std::back_inserter(nodes));
        });
        const auto key = [this](NodeIndex node) {
            return std::tuple(opOf(node).track, ~opOf(node).id, m_et.ops[node]);
        };
        std::ranges::sort(nodes, {}, key);
        // A long list is cut to the latest node of each thread and stream, which follows the others there.
        constexpr std::size_t longList = 32;
        const bool byTrack = nodes.size() > longList;
        const auto same = [&](NodeIndex a, NodeIndex b) { return byTrack ? opOf(a).track == opOf(b).track : a == b; };
        nodes.erase(std::unique(nodes.begin(), nodes.end(), same), nodes.end());
        return nodes;
    }

    const OpRows& m_ops;
    const StoredGraph& m_et;
    const Scope& m_scope;
    UncutEdges m_edges;
    std::unordered_map<NodeIndex, std::vector<NodeIndex>> m_behind;
};

/// Each page of the ET becomes one of the graph, less the nodes that are left out. A page that no repair touches
/// shares its edges with the ET.
class StoredBuilder {
public:
    StoredBuilder(const Repaired& state, const Scope& scope)
        : m_state(state), m_et(*state.trace.graph), m_scope(scope), m_pages(m_et.pages.size())
    {
    }

    Graph run()
    {
        m_graph.nodeOf.assign(m_state.ops.size(), none);
        parallelFor(m_pages.size(), [this](std::size_t page) { placeNodes(static_cast<Index>(page)); });
        for (const OpEdge& edge : m_state.removed) {
            if (const NodeIndex to = m_graph.nodeOf[edge.second]; to != none)
                m_pages[to >> Graph::pageBits].losesEdges = true;
        }
        parallelFor(m_pages.size(), [this](std::size_t page) { placeEdges(static_cast<Index>(page)); });
        for (Index page = 0; page < m_pages.size(); ++page) {
            m_graph.setLastPage(page, std::move(m_pages[page].nodes), std::move(m_pages[page].edges));
            if (const Nanos begin = m_pages[page].begin; begin != noTime)
                m_graph.begin = m_graph.begin == noTime ? begin : std::min(m_graph.begin, begin);
        }

        std::vector<Dependency> added = m_state.added;
        if (m_graph.size() < m_et.ops.size())
            Bypass(m_state, m_scope).addAll(added);
        editEdges(m_graph, {}, added, {});
        if (m_backwards && !m_graph.reordered())
            m_graph.findOrder();
        return std::move(m_graph);
    }

private:
    struct Page {
        std::shared_ptr<std::vector<Node>> nodes;
        std::shared_ptr<EdgePage> edges;
        Nanos begin = noTime;
        bool whole = true; ///< None of its nodes is left out.
        bool losesEdges = false;
    };

    std::span<const OpIndex> opsOf(Index page) const
    {
        return std::span(m_et.ops).subspan(Graph::firstOfPage(page), m_et.pages[page]->starts.size() - 1);
    }

    void placeNodes(Index number)
    {
        Page& page = m_pages[number];
        std::vector<Node> nodes;
        nodes.reserve(opsOf(number).size());
        for (const OpIndex index : opsOf(number)) {
            if (!m_scope.kept(index))
                continue;
            const Op& op = m_state.ops[index];
            m_graph.nodeOf[index] = Graph::firstOfPage(number) + static_cast<Index>(nodes.size());
            nodes.push_back({op.start, op.duration, index, none, op.track});
            if (op.timed() && m_scope.statuses[index] == ExportStatus::Kept)
                page.begin = page.begin == noTime ? op.start : std::min(page.begin, op.start);
        }
        page.whole = nodes.size() == opsOf(number).size();
        nodes.shrink_to_fit();
        page.nodes = std::make_shared<std::vector<Node>>(std::move(nodes));
    }

    void placeEdges(Index number)
    {
        Page& page = m_pages[number];
        const std::shared_ptr<EdgePage>& read = m_et.pages[number];
        const auto staysPut = [&](const Edge& edge) { return m_pages[edge.from >> Graph::pageBits].whole; };
        page.edges = page.whole && !page.losesEdges && std::ranges::all_of(read->all, staysPut)
                         ? read
                         : std::make_shared<EdgePage>(renumberedEdges(number));
        for (Index slot = 0; slot < page.nodes->size() && m_et.anyBackwards && !m_backwards; ++slot) {
            const auto leadsBack = [&](const Edge& edge) { return edge.from >= Graph::firstOfPage(number) + slot; };
            if (std::ranges::any_of(page.edges->to(slot), leadsBack))
                m_backwards = true;
        }
    }

    EdgePage renumberedEdges(Index number) const
    {
        const UncutEdges edges(m_state);
        const std::span<const OpIndex> ops = opsOf(number);
        EdgePageWriter writer(m_pages[number].nodes->size(), m_et.pages[number]->all.size());
        for (Index slot = 0; slot < ops.size(); ++slot) {
            if (!m_scope.kept(ops[slot]))
                continue;
            edges.forEachInto(Graph::firstOfPage(number) + slot, [&](Edge edge) {
                edge.from = m_graph.nodeOf[m_et.ops[edge.from]];
                if (edge.from != none)
                    writer.put(edge);
            });
            writer.endNode();
        }
        return writer.take();
    }

    const Repaired& m_state;
    const StoredGraph& m_et;
    const Scope& m_scope;

    Graph m_graph;
    std::vector<Page> m_pages;
    std::atomic<bool> m_backwards = false;
};

} // namespace

Graph buildStoredGraph(const Repaired& state, const Scope& scope)
{
    return StoredBuilder(state, scope).run();
}

} // namespace tracemend
