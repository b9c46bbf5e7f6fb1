#pragma once

#include "core/trace/Trace.h"

namespace tracemend {

/// Marks the launches that only went into a CUDA or HIP graph, and so ran no kernel, and says so in a note.
void markCapturedLaunches(Trace& trace);

} // namespace tracemend
