#pragma once

#include "core/base/OutputFile.h"
#include "core/graph/Model.h"

namespace tracemend {

/// Both write what a model keeps of one of its files as valid JSON. Records that are sound and that no repair touches
/// keep their bytes.
void writeTrimmedHostTrace(const Model& model, OutputFile& file, Progress& progress);
void writeTrimmedDeviceTrace(const Model& model, const TraceFile& device, OutputFile& file, Progress& progress);

/// Whether a model keeps any op of a device trace.
bool keepsAnyOf(const Model& model, const TraceFile& device);
/// Whether those files say all that a repair does. A trace has no field for an edge, for one.
bool isInTrimmedTraces(const Repair& repair);

} // namespace tracemend
