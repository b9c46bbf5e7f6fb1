#include "core/graph/rules/Rule.h"

namespace tracemend {

bool Rule::allowsStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin) const
{
    if (!from || !to || streamOf(from) == streamOf(to) || to->start == maxTime)
        return false;
    const Nanos overlap = origin == EdgeOrigin::Recorded ? thresholds::recordedOverlap : thresholds::rounding;
    return DeviceSchedule::launchedFirst(from, to) && from->end <= to->start + overlap;
}

bool Rule::addStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin, EdgeKind kind)
{
    if (!allowsStreamWait(from, to, origin))
        return false;
    ofDeviceOps.push_back({from->op, to->op, kind, origin});
    return true;
}

bool Rule::fitsEverywhere(const Slot* from, const Slot* to)
{
    return allowsStreamWait(from, to, EdgeOrigin::Inferred) && !repeats.ofStreamWait(from, to, memo).refuted;
}

bool Rule::guessStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin)
{
    return fitsEverywhere(from, to) && addStreamWait(from, to, origin);
}

const Slot* Rule::unlessRefuted(const Slot* awaited, Nanos resumed)
{
    return awaited && !repeats.ofHostWait(awaited, resumed, memo).refuted ? awaited : nullptr;
}

bool Rule::couldAwait(const Call& call, const Slot* slot) const
{
    if (!slot || slot->launched > call.start)
        return false;
    // An operator that copies and synchronizes, or that copies to pageable memory, has waited whatever the clocks say.
    const NameTraits traits = state.traits(slot->op);
    const bool isOwn = call.op != none && call.op == state.ops[slot->op].parent && state.ops[call.op].works();
    const bool isCertain = isOwn && (roleOf(call) == CallRole::StreamSync || (traits.hostCopy && !traits.toDevice));
    return slot->end <= call.end() + (isCertain ? thresholds::clockDrift : thresholds::hostOverlap);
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
