#pragma once

#include "core/base/Progress.h"
#include "core/graph/Graph.h"

namespace tracemend {

/// Self time that joined an earlier node shifts what follows it a little, and waits would pass such shifts on. So
/// this makes each gap end where it did, as long as the shift is at most `smallShift`. A larger one is real, and stays.
/// Every edge must lead forward. O(n); pages in which no gap changes stay shared.
void fitGaps(Graph& graph, Nanos smallShift, const Progress& progress);

} // namespace tracemend
