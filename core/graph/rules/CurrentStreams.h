#pragma once

#include "core/graph/rules/DeviceSchedule.h"

namespace tracemend {

/// No trace says which stream is a thread's current one, but that is where its computation goes.
class CurrentStreams {
public:
    using Slot = DeviceSchedule::Slot;

    /// O(n).
    CurrentStreams(const Repaired& state, const DeviceSchedule& schedule);

    /// Each gives an op that is no communication, or null.
    const Slot* lastComputeOf(TrackIndex thread, Nanos time) const;
    const Slot* nextComputeOf(TrackIndex thread, Nanos time) const;
    /// The stream that a thread means by a wait at that time: where it computes next, unless it has handed over to
    /// another thread by then. `none` if it never computes.
    TrackIndex ofWait(TrackIndex thread, Nanos time) const;

    std::span<const Slot* const> collectives() const { return m_collectives; }

private:
    const OpRows& m_ops;
    const DeviceSchedule& m_schedule;
    ByTrack<std::vector<const Slot*>> m_computeOfThread;
    std::vector<const Slot*> m_collectives; ///< In the order of launch.
};

} // namespace tracemend
