#pragma once

#include "core/target/ExportGraph.h"

namespace tracemend {

/// Intervals of a rank's measured time, in order.
using Intervals = std::vector<std::pair<Nanos, Nanos>>;

/// What ran in these intervals takes no time, in the first repetition. So a simulation begins where its first step
/// does.
ExportGraph withoutTimeIn(ExportGraph graph, const Intervals& outsideSteps);

/// In ASTRA-sim a gap occupies its unit like any node. This shortens those that would hold up real work.
ExportGraph withShorterGaps(ExportGraph graph, const Progress& progress);

} // namespace tracemend
