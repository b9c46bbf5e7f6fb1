#pragma once

#include "core/repair/Repaired.h"

namespace tracemend {

enum class NodeRole : std::uint8_t {
    Op,
    Gap,      ///< Time that no op accounts for, on a thread or in a stream.
    Backlog,  ///< The device was still busy with work that is not exported.
    CommPart, ///< One of the sends or receives that a batched kernel carries, besides its last.
};

struct Node {
    Nanos start = noTime; ///< As measured.
    Nanos duration = 0;   ///< Its own time, with no waiting in it.
    OpIndex op = none;    ///< For a gap on a thread, the op before it.
    OpIndex next = none;  ///< For a gap on a thread, the op after it. For a part, its index among the op's comms.
    LaneIndex lane = none;
    NodeRole role = NodeRole::Op;
};

struct Edge {
    NodeIndex from = none;
    EdgeKind kind = EdgeKind::Data;
    EdgeOrigin origin = EdgeOrigin::Recorded;
    bool control = false; ///< It goes into `ctrl_deps`,
    bool data = true;     ///< and into `data_deps`.
};

/// The dependency graph that is exported, with its nodes in the order of launch.
struct Graph {
    std::vector<Node> nodes;
    std::vector<Index> edgeStarts{0};
    std::vector<Edge> edges;       ///< Grouped by the node that they lead to.
    std::vector<NodeIndex> nodeOf; ///< By op; `none` if it is left out.
    Nanos begin = noTime;

    /// An order in which each dependency comes first. Empty if the nodes are in one already.
    std::vector<NodeIndex> order;
    bool cyclic = false;

    NodeIndex size() const { return static_cast<NodeIndex>(nodes.size()); }
    NodeIndex inOrder(Index position) const { return order.empty() ? position : order[position]; }
    std::span<const Edge> edgesTo(NodeIndex node) const
    {
        return {edges.data() + edgeStarts[node], edges.data() + edgeStarts[node + 1]};
    }

    /// Appends a node with the edges added since the last one.
    NodeIndex add(const Node& node);
    /// Adds an edge to the node that comes next. Two edges from one node become one.
    void addEdge(const Edge& edge);

    /// The ops at the ends of an edge, looking through gaps. Either may be `none`.
    OpEdge opsOf(const Edge& edge, NodeIndex to) const;
};

/// Takes out the edges between the `removed` pairs of ops, puts in `stored` unless removed and `added` in any case,
/// and then finds the order, or that there is none. O(n), and nothing at all where there is nothing to do.
void editEdges(Graph& graph, std::span<const Dependency> stored, std::span<const Dependency> added,
               const std::set<OpEdge>& removed);

} // namespace tracemend
