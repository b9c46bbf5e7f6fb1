#pragma once

#include "core/trace/Op.h"

#include <map>
#include <span>
#include <vector>

namespace tracemend {

struct Edge {
    NodeIndex from = none;
    EdgeKind kind = EdgeKind::Data;
    EdgeOrigin origin = EdgeOrigin::Recorded;
    bool control = false; ///< It goes into `ctrl_deps`,
    bool data = true;     ///< and into `data_deps`.

    /// Takes in another edge from the same node.
    void merge(const Edge& other);
    bool operator==(const Edge&) const = default;
};

/// The edges into a run of nodes. It is the unit that graphs share with each other, and with an ET as it was read.
struct EdgePage {
    static constexpr unsigned bits = 13;
    static constexpr Index capacity = Index{1} << bits; ///< In nodes.

    std::vector<Index> starts{0};
    std::vector<Edge> all;

    std::span<const Edge> to(Index slot) const { return {all.data() + starts[slot], all.data() + starts[slot + 1]}; }
};

/// Writes the edges of a page, node by node, with no two from one node.
class EdgePageWriter {
public:
    EdgePageWriter(std::size_t nodes, std::size_t edges);

    void put(const Edge& edge);
    void endNode();
    EdgePage take();

private:
    EdgePage m_page;
    std::map<NodeIndex, std::size_t> m_others; ///< Where the node's edges beyond the first few are.
};

} // namespace tracemend
