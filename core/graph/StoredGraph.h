#pragma once

#include "core/graph/Graph.h"
#include "core/graph/Scope.h"

namespace tracemend {

/// The graph of an input that is one already: its own nodes and edges, with the order kept through the nodes that are
/// left out.
Graph buildStoredGraph(const Repaired& state, const Scope& scope);

} // namespace tracemend
