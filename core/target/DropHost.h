#pragma once

#include "core/target/ExportGraph.h"

namespace tracemend {

/// Takes out the host's nodes, but for those that communicate. The others keep the order that the host gave them: each
/// stream's own, and every wait that went through the host.
ExportGraph withoutHost(const ExportGraph& graph, const Progress& progress);

} // namespace tracemend
