#pragma once

#include "core/base/Progress.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Gives each device op whose time is invalid an estimate: it starts once it is launched and its stream is free,
/// lasts as long as the ops of its name usually do unless its own duration is sound, and ends before the next op.
void estimateTimes(Trace& trace, const Progress& progress);

} // namespace tracemend
