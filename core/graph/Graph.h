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
    OpIndex next = none;  ///< For a gap, the op after it. For a part, see part().
    TrackIndex track = none;
    NodeRole role : 8 = NodeRole::Op;
    bool isWork : 1 = false;        ///< A gap that is the later self time of an operator.
    std::int32_t absorbed : 23 = 0; ///< How much shorter a gap is than measured, so that it ends where it did.

    /// The op that an edge into this node leads to, looking through a gap.
    OpIndex opReached() const { return role == NodeRole::Gap ? next : op; }
    /// For a part, its index among the op's comms. It shares a field with `next`, to keep nodes small.
    Index part() const { return next; }
    bool operator==(const Node&) const = default;
};

/// The dependency graph that is exported, with its nodes in the order of launch.
///
/// Nodes lie in pages, and copies share the pages that they have not edited. The pages of an ET's graph are those in
/// which it was read, less what is left out. So indices ascend, and may have holes.
class Graph {
public:
    static constexpr unsigned pageBits = EdgePage::bits;
    static constexpr Index pageSize = EdgePage::capacity;

    ByOp<NodeIndex> nodeOf; ///< `none` for an op that is left out.
    Nanos begin = noTime;

    Graph() { startPage(); }

    Index size() const { return m_pages.back().first + lastPageSize(); }
    /// All indices are below this.
    NodeIndex indexLimit() const { return firstOfPage(pageCount() - 1) + lastPageSize(); }
    bool has(NodeIndex index) const { return slotOf(index) < pageOf(index).nodes->size(); }
    const Node& node(NodeIndex index) const { return (*pageOf(index).nodes)[slotOf(index)]; }
    std::span<const Edge> edgesTo(NodeIndex index) const { return pageOf(index).edges->to(slotOf(index)); }
    /// The ops at the ends of an edge, looking through gaps. Either may be `none`.
    OpEdge opsOf(const Edge& edge, NodeIndex to) const { return {node(edge.from).op, node(to).opReached()}; }

    /// Calls `visit(index, node, edges)` for each node from `from` on.
    template <typename Visit>
    void forEachNode(Visit visit, NodeIndex from = {}) const
    {
        for (Index page = from >> pageBits, slot = slotOf(from); page < pageCount(); ++page, slot = 0) {
            const std::span<const Node> nodes = nodesOfPage(page);
            const EdgePage& edges = edgesOfPage(page);
            for (; slot < nodes.size(); ++slot)
                visit(firstOfPage(page) + slot, nodes[slot], edges.to(slot));
        }
    }

    /// The same in the order of the export, in which each dependency comes first.
    template <typename Visit>
    void forEachNodeInOrder(Visit visit) const
    {
        if (!reordered())
            return forEachNode(visit);
        for (const NodeIndex index : m_order)
            visit(index, node(index), edgesTo(index));
    }

    /// Whether some dependency comes after its node, so that the export has an order of its own.
    bool reordered() const { return !m_order.empty(); }
    bool cyclic() const { return m_cyclic; }
    /// Where a node stands in the export, in which each dependency comes first.
    Index positionOf(NodeIndex index) const
    {
        return reordered() ? m_positions[index] : pageOf(index).first + slotOf(index);
    }
    /// The nodes at the positions from `first` up to `end`.
    std::vector<NodeIndex> nodesAt(Index first, Index end) const;
    /// Finds the order of the export, or that there is none. Needed once an edge leads back. O(n).
    void findOrder();

    /// Adds an edge to the node that comes next. Two edges from one node become one.
    void addEdge(const Edge& edge);
    /// Appends a node with the edges added since the last one.
    NodeIndex add(const Node& node);
    Node& edit(NodeIndex index);
    /// Leaves the page shared if the node has that duration already.
    void setDuration(NodeIndex index, Nanos duration)
    {
        if (node(index).duration != duration)
            edit(index).duration = duration;
    }

    static NodeIndex firstOfPage(Index page) { return NodeIndex(page << pageBits); }
    Index pageCount() const { return static_cast<Index>(m_pages.size()); }
    Index lastPageSize() const { return static_cast<Index>(m_pages.back().nodes->size()); }
    std::span<const Node> nodesOfPage(Index page) const { return *m_pages[page].nodes; }
    const EdgePage& edgesOfPage(Index page) const { return *m_pages[page].edges; }
    void setEdgesOfPage(Index page, EdgePage edges);
    void startPage();
    /// Ends the graph with a finished page, which replaces those from that number on. No node may be added to it.
    void setLastPage(Index page, std::shared_ptr<std::vector<Node>> nodes, std::shared_ptr<EdgePage> edges);

private:
    struct Page {
        std::shared_ptr<std::vector<Node>> nodes;
        std::shared_ptr<EdgePage> edges;
        Index first = 0; ///< How many nodes the pages before it hold.
    };

    static Index slotOf(NodeIndex index) { return index & (pageSize - 1); }
    const Page& pageOf(NodeIndex index) const { return m_pages[index >> pageBits]; }

    std::vector<Page> m_pages;
    std::vector<NodeIndex> m_order;
    ByNode<Index> m_positions;
    bool m_cyclic = false;
};

inline void Graph::addEdge(const Edge& edge)
{
    EdgePage& edges = *m_pages.back().edges;
    for (std::size_t at = edges.starts.back(); at < edges.all.size(); ++at) {
        if (edges.all[at].from == edge.from)
            return edges.all[at].merge(edge);
    }
    edges.all.push_back(edge);
}

inline NodeIndex Graph::add(const Node& node)
{
    const NodeIndex index = indexLimit();
    const Page& page = m_pages.back();
    page.nodes->push_back(node);
    page.edges->starts.push_back(static_cast<Index>(page.edges->all.size()));
    if (page.nodes->size() == pageSize)
        startPage();
    return index;
}

inline Node& Graph::edit(NodeIndex index)
{
    std::shared_ptr<std::vector<Node>>& nodes = m_pages[index >> pageBits].nodes;
    if (nodes.use_count() > 1)
        nodes = std::make_shared<std::vector<Node>>(*nodes);
    return (*nodes)[slotOf(index)];
}

} // namespace tracemend
