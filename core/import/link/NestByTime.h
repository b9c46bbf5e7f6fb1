#pragma once

#include "core/import/link/HostLinks.h"

namespace tracemend {

/// Gives each operator that has an event the parent that the times allow. The host trace's own parent stays wherever
/// they do not contradict it; it goes stale after an exception, a lost record or an asynchronous scope, and on worker
/// threads. Afterwards parents form no loop, and each thread's call tree is in the order of time. O(n).
void nestByTime(OpRows& ops, const LinkInput& input, const HostLinks& links, const Trace& trace);

} // namespace tracemend
