#include "core/graph/rules/PendingWaits.h"

namespace tracemend {

void PendingWaits::add(const Entry& entry)
{
    State state{entry.time, pendingAt(entry.stream, entry.time)};
    keepLatest(state.awaited, entry.awaited);
    m_byStream[entry.stream].push_back(std::move(state));
}

std::vector<const PendingWaits::Slot*> PendingWaits::heldBy(TrackIndex stream, Nanos time) const
{
    std::vector<const Slot*> held = pendingAt(stream, time);
    if (const Slot* last = m_schedule.lastLaunched(stream, time + 1))
        keepLatest(held, last);
    return held;
}

std::vector<const PendingWaits::Slot*> PendingWaits::pendingAt(TrackIndex stream, Nanos time) const
{
    const std::vector<State>& states = m_byStream[stream];
    const auto later = std::ranges::upper_bound(states, time, {}, &State::time);
    const Slot* last = m_schedule.lastLaunched(stream, time + 1);
    if (later == states.begin() || (last && last->launched > std::prev(later)->time))
        return {};
    return std::prev(later)->awaited;
}

void PendingWaits::keepLatest(std::vector<const Slot*>& slots, const Slot* added) const
{
    const auto streamOf = [this](const Slot* slot) { return m_ops[slot->op].track; };
    const auto known = std::ranges::find(slots, streamOf(added), streamOf);
    if (known == slots.end())
        slots.push_back(added);
    else
        *known = std::max(*known, added);
}

} // namespace tracemend
