#pragma once

#include "core/target/ExportGraph.h"
#include "core/target/Hardware.h"
#include "core/target/IdleTime.h"

namespace tracemend {

/// Changes a rank's nodes and edges so that the stock ASTRA-sim runs them to their end, in each of its modes. Its
/// communication must be as planned already. O(n log n).
ExportGraph adaptForAstraSim(ExportGraph graph, const NodeCosts& costs, const Hardware& hardware,
                             const Intervals& outsideSteps, const Progress& progress);

} // namespace tracemend
