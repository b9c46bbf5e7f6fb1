#include "core/graph/rules/Rule.h"

namespace tracemend {

bool Rule::addStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin, EdgeKind kind)
{
    if (!from || !to || streamOf(from) == streamOf(to) || to->start == maxTime)
        return false;
    const Nanos overlap = origin == EdgeOrigin::Recorded ? thresholds::recordedOverlap : thresholds::rounding;
    if (!DeviceSchedule::launchedFirst(from, to) || from->end > to->start + overlap)
        return false;
    ofDeviceOps.push_back({from->op, to->op, kind, origin});
    return true;
}

bool Rule::couldAwait(const Call& call, const Slot* slot)
{
    return slot && slot->launched <= call.start && slot->end <= call.end() + thresholds::hostOverlap;
}

void Rule::addHostWait(const Call& call, const std::vector<const Slot*>& awaited, EdgeOrigin origin)
{
    HostWait wait{call.track, call.start, call.end(), {}, origin};
    for (const Slot* slot : awaited) {
        if (couldAwait(call, slot))
            wait.awaited.push_back(slot->op);
    }
    if (!wait.awaited.empty())
        ofThreads.push_back(std::move(wait));
}

const Slot* Rule::endedDuring(const Call& call) const
{
    const Slot* latest = nullptr;
    for (const TrackIndex stream : schedule.streams) {
        const Slot* last = schedule.lastEnded(stream, call.start + 1, call.end());
        if (last && last->end > call.start && (!latest || last->end > latest->end))
            latest = last;
    }
    return latest;
}

std::vector<const Slot*> Rule::lastOfEachStream(const Call& call) const
{
    std::vector<const Slot*> slots;
    for (const TrackIndex stream : schedule.streams)
        slots.push_back(schedule.lastLaunched(stream, call.start + 1));
    return slots;
}

} // namespace tracemend
