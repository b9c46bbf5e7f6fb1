#include "core/graph/GraphFaults.h"

#include <fmt/format.h>

#include <set>

namespace tracemend {
namespace {

class Checker {
public:
    explicit Checker(const Model& model) : m_model(model), m_graph(model.graph) {}

    std::vector<std::string> run()
    {
        m_graph.forEachNode([this](NodeIndex index, const Node& node, std::span<const Edge> edges) {
            checkNode(index, node);
            checkEdges(index, edges);
        });
        for (OpIndex op{0}; op < m_model.state.ops.size(); ++op)
            checkOp(op);
        require(m_graph.cyclic() != m_model.cycles.empty(), "cycles are listed exactly if there is no order", 0);
        const Repaired& state = m_model.state;
        if (!m_model.trace->graph && state.removed.empty() && !m_graph.cyclic())
            checkStreams();
        return std::move(m_faults);
    }

private:
    void require(bool holds, const char* invariant, Index where)
    {
        constexpr std::size_t mostListed = 20;
        if (!holds && m_faults.size() < mostListed)
            m_faults.push_back(fmt::format("broken at {}: {}", where, invariant));
    }

    bool exists(NodeIndex node) const { return node < m_graph.indexLimit() && m_graph.has(node); }

    void checkNode(NodeIndex index, const Node& node)
    {
        require(node.duration >= 0, "no duration is negative", index);
        require(node.op == none || m_model.scope.kept(node.op), "a node names only an exported op", index);
        if (node.role == NodeRole::Op)
            require(node.op != none && m_graph.nodeOf[node.op] == index, "an op has one node", index);
        else
            require(node.track != none, "a gap, a backlog and a part lie on a thread or a stream", index);
    }

    void checkEdges(NodeIndex index, std::span<const Edge> edges)
    {
        std::set<NodeIndex> sources;
        for (const Edge& edge : edges) {
            require(exists(edge.from), "an edge comes from a node", index);
            require(sources.insert(edge.from).second, "no two edges join the same nodes", index);
            require(edge.control || edge.data, "an edge is exported", index);
            if (exists(edge.from) && !m_graph.cyclic())
                require(m_graph.positionOf(edge.from) < m_graph.positionOf(index), "a dependency comes first", index);
        }
    }

    void checkOp(OpIndex op)
    {
        const NodeIndex node = m_graph.nodeOf[op];
        require((node != none) == m_model.scope.kept(op), "exactly the exported ops have nodes", op);
        require(node == none || (exists(node) && m_graph.node(node).op == op), "an op's node names it", op);
    }

    void checkStreams()
    {
        for (const DeviceSchedule::Stream& stream : m_model.schedule->byTrack) {
            NodeIndex previous = none;
            for (const DeviceSchedule::Slot& slot : stream) {
                const NodeIndex node = m_graph.nodeOf[slot.op];
                if (node == none)
                    continue;
                const bool follows =
                    previous == none || std::ranges::count(m_graph.edgesTo(node), previous, &Edge::from);
                require(follows, "a device op depends on the one before it in its stream", node);
                previous = node;
            }
        }
    }

    const Model& m_model;
    const Graph& m_graph;
    std::vector<std::string> m_faults;
};

} // namespace

std::vector<std::string> findGraphFaults(const Model& model)
{
    return Checker(model).run();
}

} // namespace tracemend
