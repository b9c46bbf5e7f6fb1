#pragma once

#include "core/present/Subgraph.h"

namespace tracemend {

/// One iteration as a grid: a row for each phase or layer in the order of the program, and a column for the host, for
/// each busy stream and for the communication. It is the iteration of the focus, else the requested one, else the
/// typical one or the first that a trim keeps. A request with `among` gets those ops instead.
///
/// Edges between the parts of two rows can lead both ways, which would look like a cycle. So only those that lead down
/// or to the right are drawn.
Subgraph drawStructure(const RankScene& scene, const SubgraphRequest& request, const Progress& progress);

} // namespace tracemend
