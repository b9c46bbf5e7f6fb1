#pragma once

#include "core/diagnose/Problem.h"
#include "core/graph/Model.h"

namespace tracemend {

/// One op for each loop of a problem's cycles: where an edge that is suggested for cutting leads. Empty for another
/// problem.
std::vector<OpIndex> loopEnds(const Model& model, const Problem& problem);

/// The shortest loop through the suggested cut that leads to an op, ending with that edge. For any other op, the
/// shortest loop of the cycle. O(the cycle).
std::vector<OpDependency> loopThrough(const Graph& graph, const Cycle& cycle, OpIndex op, const Progress& progress);

} // namespace tracemend
