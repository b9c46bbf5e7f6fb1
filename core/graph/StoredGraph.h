#pragma once

#include "core/graph/Graph.h"
#include "core/graph/Scope.h"

namespace tracemend {

/// The graph of an input that is one already: its own nodes and edges, with the order kept through the nodes that are
/// left out. It shares the pages that are the same in `earlier`, which is any graph of that input, or null.
Graph buildStoredGraph(const Repaired& state, const Scope& scope, const Graph* earlier);

} // namespace tracemend
