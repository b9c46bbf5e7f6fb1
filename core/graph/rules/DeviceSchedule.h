#pragma once

#include "core/base/Progress.h"
#include "core/repair/Repaired.h"

namespace tracemend {

/// When each device op was launched, and in which order each stream ran.
struct DeviceSchedule {
    struct Slot {
        Nanos launched = noTime; ///< Never before that of the op ahead of it in its stream.
        Nanos start = 0;         ///< maxTime if it has no time.
        Nanos end = 0;
        OpIndex op = none;
        TrackIndex thread = none; ///< Where it was launched; `none` if it is unlinked.

        bool operator==(const Slot&) const = default;
    };
    using Stream = std::vector<Slot>;

    ByTrack<Stream> byTrack; ///< Empty for a thread.
    std::vector<TrackIndex> streams;
    std::vector<const Slot*> byLaunch; ///< The linked ops of all streams.
    std::vector<const Slot*> ofGraphs; ///< The linked ops that graph launches ran, stream by stream.
    std::vector<const Slot*> byOp;     ///< By device op; null for a shadowed record.
    OpIndex deviceBegin;

    DeviceSchedule() = default;
    DeviceSchedule(const DeviceSchedule&) = delete;
    DeviceSchedule(DeviceSchedule&&) = default;

    const Slot* slot(OpIndex op) const { return byOp[op - deviceBegin]; }
    /// The op that ran before it in its stream, or null.
    const Slot* previous(const Slot* slot, TrackIndex stream) const
    {
        return slot == byTrack[stream].data() ? nullptr : slot - 1;
    }
    /// The first op of a stream that was launched at `time` or later, or null.
    const Slot* firstLaunched(TrackIndex stream, Nanos time) const;
    /// The last op of a stream that was launched before `time`, or null.
    const Slot* lastLaunched(TrackIndex stream, Nanos time) const;
    /// The last op of a stream that was launched before `launchedBefore` and had ended by `endedBy`, or null.
    const Slot* lastEnded(TrackIndex stream, Nanos launchedBefore, Nanos endedBy) const;
    static bool launchedFirst(const Slot* a, const Slot* b);
};

/// O(n log n).
DeviceSchedule scheduleDevice(const Repaired& state, const Progress& progress);

} // namespace tracemend
