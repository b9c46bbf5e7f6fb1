#pragma once

#include "core/graph/Cycles.h"

namespace tracemend {

struct NodeEdge {
    NodeIndex from = none;
    NodeIndex to = none;
    EdgeKind kind = EdgeKind::Data;
    EdgeOrigin origin = EdgeOrigin::Recorded;
};

/// The edges into some nodes. With `throughGaps`, a gap counts as part of the ops around it.
std::vector<NodeEdge> edgesInto(const Graph& graph, std::span<const NodeIndex> nodes, bool throughGaps);
/// The edges out of some nodes. The graph keeps no index of those, so this is one scan of its edges.
std::vector<NodeEdge> edgesOutOf(const Graph& graph, std::span<const NodeIndex> nodes, bool throughGaps);

/// The edges into and out of an op, looking through gaps.
std::vector<OpDependency> edgesAround(const Graph& graph, OpIndex op);

} // namespace tracemend
