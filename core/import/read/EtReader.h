#pragma once

#include "core/base/Progress.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Reads the protobuf ET in `trace.hostFile`: its nodes become ops, and all its edges stored dependencies.
void readEt(Trace& trace, Progress& progress);

} // namespace tracemend
