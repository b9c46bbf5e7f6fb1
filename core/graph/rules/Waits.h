#pragma once

#include "core/graph/Iterations.h"
#include "core/graph/rules/CallOrder.h"
#include "core/graph/rules/DeviceSchedule.h"
#include "core/trace/Waits.h"

namespace tracemend {

/// Runs every rule. O(n log n).
Waits findWaits(const Repaired& state, const CallOrder& calls, const DeviceSchedule& schedule,
                const Iterations& iterations, const Progress& progress);

/// Whether any rule can make anything of a call. Linked JSON keeps such calls.
bool mayWait(const Call& call, const Names& names);

} // namespace tracemend
