#include "core/graph/rules/CurrentStreams.h"

namespace tracemend {

CurrentStreams::CurrentStreams(const Repaired& state, const DeviceSchedule& schedule)
    : m_ops(state.ops), m_schedule(schedule), m_computeOfThread(state.trace.tracks.size())
{
    const ByOp<bool> communicates = state.communicatingOps();
    for (const Slot* slot : schedule.byLaunch) {
        if (slot->thread == none)
            continue;
        if (communicates[slot->op])
            m_collectives.push_back(slot);
        else
            m_computeOfThread[slot->thread].push_back(slot);
    }
}

const CurrentStreams::Slot* CurrentStreams::lastComputeOf(TrackIndex thread, Nanos time) const
{
    const std::vector<const Slot*>& launches = m_computeOfThread[thread];
    const auto next = std::ranges::upper_bound(launches, time, {}, &Slot::launched);
    return next == launches.begin() ? nullptr : *std::prev(next);
}

const CurrentStreams::Slot* CurrentStreams::nextComputeOf(TrackIndex thread, Nanos time) const
{
    const std::vector<const Slot*>& launches = m_computeOfThread[thread];
    const auto next = std::ranges::lower_bound(launches, time, {}, &Slot::launched);
    return next == launches.end() ? nullptr : *next;
}

TrackIndex CurrentStreams::ofWait(TrackIndex thread, Nanos time) const
{
    const Slot* last = lastComputeOf(thread, time);
    const Slot* next = nextComputeOf(thread, time);
    const auto anyNext = std::ranges::lower_bound(m_schedule.byLaunch, time, {}, &Slot::launched);
    const bool goesOn = next && (*anyNext)->thread == thread;
    const Slot* chosen = goesOn || !last ? next : last;
    return chosen ? m_ops[chosen->op].track : none;
}

} // namespace tracemend
