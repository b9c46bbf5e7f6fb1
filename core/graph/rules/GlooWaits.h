#pragma once

#include "core/graph/builder/StreamChains.h"
#include "core/graph/builder/ThreadChain.h"

namespace tracemend {

// Gloo runs a collective on a worker thread. It follows the call that queued it, and what needs its result follows it:
//
//   thread    [c10d::allreduce_][other work]  . . . . [reads the result]
//   worker                      \--[gloo:all_reduce]--/

/// Begins a thread's next operator, behind all that it waited for on other threads.
void beginOperator(Threads& threads, StreamChains& streams, ThreadChain& chain);

/// Ends a thread's innermost operator, and notes it for whatever will wait for it.
void endOperator(Threads& threads, ThreadChain& chain);

} // namespace tracemend
