#pragma once

#include "core/graph/DeviceSchedule.h"

namespace tracemend {

/// A call in which a thread waited for device ops.
struct HostWait {
    Nanos begin = 0;
    Nanos end = 0;
    std::vector<OpIndex> awaited;
    EdgeOrigin origin = EdgeOrigin::Inferred;

    bool operator==(const HostWait&) const = default;
};

/// Each awaited op was launched before what waits for it, and had ended, within the clocks' precision, by then.
struct Waits {
    std::vector<Dependency> betweenStreams;    ///< By `to`.
    std::vector<std::vector<HostWait>> byLane; ///< In order of time; none overlap.
};

/// From `cuda_sync` events where there are any, from the structure of collectives, and from timing. O(n log n).
std::vector<Dependency> findStreamWaits(const Repaired& state, const DeviceSchedule& schedule);

/// Synchronizations, blocking copies, and launches that found the queue full. O(n log n).
std::vector<std::vector<HostWait>> findHostWaits(const Repaired& state, const DeviceSchedule& schedule);

/// Whether findHostWaits() or findStreamWaits() can make anything of a call.
bool mayWait(const Call& call, const Names& names);

} // namespace tracemend
