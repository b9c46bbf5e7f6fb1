#pragma once

#include "core/base/OutputFile.h"
#include "core/target/ExportGraph.h"
#include "core/target/KernelCosts.h"

namespace tracemend {

/// Writes a graph as a Chakra ET, and returns the costs of its kernels. Nodes are encoded on all cores and written in
/// order, so the bytes depend on the graph alone.
CostTotals writeEt(const ExportGraph& graph, OutputFile& file, Progress& progress);

/// For a graph that was read from an ET: writes its own nodes again, with all that has not changed as it was.
CostTotals rewriteEt(const ExportGraph& graph, OutputFile& file, Progress& progress);

/// Writes the nodes of an ET again under another rank. They must not name their rank.
void copyEt(const Path& from, OutputFile& to, int rank, Progress& progress);

} // namespace tracemend
