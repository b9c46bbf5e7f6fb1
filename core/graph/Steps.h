#pragma once

#include "core/graph/Scope.h"

namespace tracemend {

// On a GPU the host usually runs ahead, often by more than a step:
//
//   host    [ 0 ][ 1 ][ 2 ]
//   device  [earlier][    0    ][    1    ][    2    ]
//                    |<- step ->|<- step ->|<- step ->|
//
// A step ends when both the host and the device work that it launched have ended, and the next begins there. The first
// of a profiler's cycle begins at its start, or at the end of the work launched before it if that is later.

/// When one iteration ran, as recorded. No trim changes it.
struct Step {
    Nanos begin = noTime; ///< noTime if the iteration has no times.
    Nanos end = noTime;
    Nanos deviceBegin = noTime; ///< Of the device ops that it launched.
    Nanos deviceEnd = noTime;
    Nanos deviceBusy = 0; ///< While any of them ran.

    bool timed() const { return begin != noTime; }
    Nanos length() const { return end - begin; }
};

/// One for each iteration. O(n log n).
std::vector<Step> findSteps(const Repaired& state, const Iterations& iterations, const DeviceSchedule& schedule,
                            const Scope& scope);

/// What tells steps of different kinds apart: "prefill", "decode", or else the name without its numbers.
std::string kindOfStep(std::string_view name);

/// How the iterations compare with the others of their kind, such as prefill or decode.
struct StepComparison {
    std::vector<bool> unusual; ///< Its time or its number of operators is far from the median.
    Index typical = none;      ///< The whole iteration of the commonest kind whose time is nearest to the median.
};

/// `lengths` has a step time for each iteration.
StepComparison compareSteps(std::span<const Iteration> iterations, std::span<const Nanos> lengths);

} // namespace tracemend
