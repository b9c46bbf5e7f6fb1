#pragma once

#include "core/graph/Graph.h"

namespace tracemend {

/// Takes out the edges between the `removed` pairs of ops, puts in `stored` unless removed and `added` in any case,
/// and then finds the order, or that there is none. O(n). Pages in which no edge changes stay shared.
void editEdges(Graph& graph, std::span<const Dependency> stored, std::span<const Dependency> added,
               const std::set<OpEdge>& removed);

} // namespace tracemend
