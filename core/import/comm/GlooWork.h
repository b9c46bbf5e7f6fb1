#pragma once

#include "core/import/comm/CommCalls.h"

namespace tracemend {

/// Gives each Gloo operator to the call that it works for, which also becomes its parent. Gloo runs them on worker
/// threads, some time after their calls, and a reduce-scatter as one or more all-reduces. One with no call becomes a
/// call of its own.
void assignGlooWork(CommCalls& calls, Trace& trace, const Progress& progress);

} // namespace tracemend
