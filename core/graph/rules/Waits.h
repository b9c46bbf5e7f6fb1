#pragma once

#include "core/graph/rules/CallOrder.h"
#include "core/graph/rules/DeviceSchedule.h"

namespace tracemend {

/// An interval in which a thread waited for device ops.
struct HostWait {
    TrackIndex thread = none;
    Nanos begin = 0;
    Nanos end = 0;
    std::vector<OpIndex> awaited;
    EdgeOrigin origin = EdgeOrigin::Inferred;
    bool untilStart = false; ///< It waited for what was ahead of the op, which the profiler never saw.

    bool operator==(const HostWait&) const = default;
};

/// What waits for what, beyond the order within each thread and stream. Each awaited op was launched before what
/// waits for it, and had ended by then, within the clocks' precision. So no wait can close a cycle.
struct Waits {
    std::vector<Dependency> ofDeviceOps;      ///< Sorted by `to`.
    std::vector<Dependency> ofOperators;      ///< For Gloo's operators. Sorted by `to`.
    ByTrack<std::vector<HostWait>> ofThreads; ///< In order of time; none overlap.
    /// Gloo operators that were over before their events ended, and by when. Sorted.
    std::vector<std::pair<OpIndex, Nanos>> earlierEnds;

    /// When a timed op ends in the graph.
    Nanos endOf(OpIndex op, const OpRows& ops) const;
};

/// Runs every rule. O(n log n).
Waits findWaits(const Repaired& state, const CallOrder& calls, const DeviceSchedule& schedule,
                const Progress& progress);

/// Whether any rule can make anything of a call. Linked JSON keeps such calls.
bool mayWait(const Call& call, const Names& names);

} // namespace tracemend
