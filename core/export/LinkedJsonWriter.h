#pragma once

#include "core/base/OutputFile.h"
#include "core/graph/Model.h"

namespace tracemend {

/// Writes a linked pair as `chakra_trace_link` does, for `chakra_converter`. Extra fields, which that tool passes
/// over, carry the calls and the communication, so that Tracemend builds the same graph from it as from the pair.
void writeLinkedJson(const Model& model, OutputFile& file, Progress& progress);

} // namespace tracemend
