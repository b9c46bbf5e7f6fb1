#pragma once

#include "core/base/OutputFile.h"
#include "core/graph/Model.h"
#include "core/target/KernelCosts.h"

namespace tracemend {

/// Writes a model's graph, which must have no cycle, as a Chakra ET. Nodes are encoded on all cores and written in
/// order, so the bytes depend on the model alone.
CostTotals writeEt(const Model& model, OutputFile& file, Progress& progress);

/// For a model of an ET: writes its own nodes again, with all that the repairs do not touch as it was.
CostTotals rewriteEt(const Model& model, OutputFile& file, Progress& progress);

/// The `origin` of the node of an op, or null if it stands for one event as measured.
const char* originOf(const Model& model, OpIndex op);

} // namespace tracemend
