#pragma once

#include "core/graph/rules/CallOrder.h"

namespace tracemend {

/// An interval in which no operator of a thread begins or ends.
struct IdleInterval {
    Nanos begin = noTime;    ///< noTime if nothing came before.
    Nanos end = maxTime;     ///< maxTime if nothing comes after.
    OpIndex around = none;   ///< The innermost operator that is open.
    OpIndex previous = none; ///< The last one to have begun.
    OpIndex next = none;     ///< The next one to begin.
};

/// The idle interval in which a time lies. `thread` is the thread's call order. O(log n + depth).
IdleInterval idleIntervalAt(const OpRows& ops, const std::vector<CallOrder::Entry>& thread, Nanos time);

} // namespace tracemend
