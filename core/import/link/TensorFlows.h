#pragma once

#include "core/base/Progress.h"
#include "core/trace/TensorUse.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Fills `trace.tensorFlows`, once its device ops and its communication are known. `uses` are in the order in which
/// their operators ended. O(n).
void findTensorFlows(const Column<TensorUse>& uses, Trace& trace, const Progress& progress);

} // namespace tracemend
