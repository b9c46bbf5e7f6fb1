#pragma once

#include "core/target/ExportGraph.h"

namespace tracemend {

/// In ASTRA-sim a gap or a backlog occupies its unit like any node. This shortens those that would hold up real work.
ExportGraph withShorterIdleTime(ExportGraph graph, const Progress& progress);

} // namespace tracemend
