#pragma once

#include "core/target/ExportGraph.h"

namespace tracemend {

inline constexpr int mostRepetitions = 4096;

/// Chains copies of a graph as a run would go on: each thread and each stream continues where it ended. `period` is the
/// measured time of one. The earlier work of the device is then the copy before, and takes no time of its own.
ExportGraph repeated(const ExportGraph& graph, int times, Nanos period, const Progress& progress);

} // namespace tracemend
