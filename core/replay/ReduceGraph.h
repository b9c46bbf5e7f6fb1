#pragma once

#include "core/graph/Model.h"
#include "core/replay/ReducedGraph.h"

namespace tracemend {

/// `comms` are those that are exported, in the order of the export. O(n).
ReducedGraph reduceGraph(const Model& model, const std::vector<Comm>& comms, const Progress& progress);

} // namespace tracemend
