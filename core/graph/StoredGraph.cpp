#include "core/graph/BuildGraph.h"

#include "core/base/IdIndex.h"
#include "core/graph/EditEdges.h"

namespace tracemend {
namespace {

/// For each node that is left out, the kept nodes that it depends on through others that are.
class Bypass {
public:
    Bypass(const Repaired& state, const Scope& scope)
        : m_state(state), m_scope(scope),
          m_edges(IdIndex::of(static_cast<Index>(state.trace.stored.size()), [&](Index at) {
              const Dependency& edge = state.trace.stored[at];
              return scope.kept(edge.to) || state.removed.contains({edge.from, edge.to}) ? noId : edge.to;
          }))
    {
    }

    const std::vector<OpIndex>& keptBehind(OpIndex first)
    {
        std::vector<std::pair<OpIndex, std::size_t>> stack;
        if (m_behind.try_emplace(first).second)
            stack.emplace_back(first, 0);
        while (!stack.empty()) {
            const OpIndex op = stack.back().first;
            const auto edges = m_edges.find(op);
            if (stack.back().second < edges.size()) {
                const OpIndex from = m_state.trace.stored[edges[stack.back().second++]].from;
                if (!m_scope.kept(from) && m_behind.try_emplace(from).second)
                    stack.emplace_back(from, 0);
                continue;
            }
            m_behind[op] = gather(edges);
            stack.pop_back();
        }
        return m_behind[first];
    }

private:
    std::vector<OpIndex> gather(std::span<const Index> edges)
    {
        std::vector<OpIndex> kept;
        for (const Index edge : edges) {
            const OpIndex from = m_state.trace.stored[edge].from;
            if (m_scope.kept(from))
                kept.push_back(from);
            else
                std::ranges::copy(m_behind[from], std::back_inserter(kept));
        }
        const auto key = [this](OpIndex op) { return std::tuple(m_state.ops[op].lane, ~m_state.ops[op].id, op); };
        std::ranges::sort(kept, {}, key);
        // A long list is cut to the latest node of each thread and stream, which follows the others there.
        constexpr std::size_t longList = 32;
        const bool byLane = kept.size() > longList;
        const auto same = [&](OpIndex a, OpIndex b) {
            return byLane ? m_state.ops[a].lane == m_state.ops[b].lane : a == b;
        };
        kept.erase(std::unique(kept.begin(), kept.end(), same), kept.end());
        return kept;
    }

    const Repaired& m_state;
    const Scope& m_scope;
    IdIndex m_edges;
    std::unordered_map<OpIndex, std::vector<OpIndex>> m_behind;
};

Graph nodesInOrderOfIds(const Column<Op>& ops, const Scope& scope)
{
    Graph graph;
    graph.nodeOf.assign(ops.size(), none);
    const IdIndex ids = IdIndex::of(ops.size(), [&](OpIndex op) { return scope.kept(op) ? ops[op].id : noId; });
    for (const OpIndex index : ids.rows()) {
        const Op& op = ops[index];
        graph.nodeOf[index] = graph.add({op.start, op.duration, index, none, op.lane});
        if (op.timed() && scope.fates[index] == Fate::Kept)
            graph.begin = graph.begin == noTime ? op.start : std::min(graph.begin, op.start);
    }
    return graph;
}

} // namespace

Graph buildStoredGraph(const Repaired& state, const Scope& scope)
{
    Graph graph = nodesInOrderOfIds(state.ops, scope);
    std::vector<Dependency> added = state.added;
    if (graph.size() < state.ops.size()) {
        Bypass bypass(state, scope);
        for (const Dependency& edge : state.trace.stored) {
            if (!scope.kept(edge.to) || scope.kept(edge.from) || state.removed.contains({edge.from, edge.to}))
                continue;
            for (const OpIndex from : bypass.keptBehind(edge.from)) {
                if (from != edge.to && !state.removed.contains({from, edge.to}))
                    added.push_back({from, edge.to, EdgeKind::Data, EdgeOrigin::Inferred});
            }
        }
    }
    editEdges(graph, state.trace.stored, added, state.removed);
    return graph;
}

} // namespace tracemend
