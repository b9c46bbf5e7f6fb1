#pragma once

#include "core/graph/rules/DeviceSchedule.h"

namespace tracemend {

/// What each stream has been told to wait for, while it has no op of its own behind that wait yet. An event or a
/// synchronize of the stream covers that too.
class PendingWaits {
public:
    using Slot = DeviceSchedule::Slot;

    struct Entry {
        TrackIndex stream = none;
        Nanos time = 0;
        const Slot* awaited = nullptr;
    };

    PendingWaits(const OpRows& ops, const DeviceSchedule& schedule)
        : m_ops(ops), m_schedule(schedule), m_byStream(schedule.byTrack.size())
    {
    }

    /// In order of time.
    void add(const Entry& entry);
    /// All that must end before a stream is done with what it had at a time: at most one op of each stream.
    std::vector<const Slot*> heldBy(TrackIndex stream, Nanos time) const;

private:
    struct State {
        Nanos time = 0;
        std::vector<const Slot*> awaited;
    };

    std::vector<const Slot*> pendingAt(TrackIndex stream, Nanos time) const;
    void keepLatest(std::vector<const Slot*>& slots, const Slot* added) const;

    const OpRows& m_ops;
    const DeviceSchedule& m_schedule;
    ByTrack<std::vector<State>> m_byStream;
};

} // namespace tracemend
