#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

/// The op of another stream that ended last before an op started, or null.
const Slot* lastEndedBefore(const Rule& rule, const Slot& slot)
{
    const Slot* latest = nullptr;
    for (const TrackIndex other : rule.schedule.streams) {
        if (other == rule.streamOf(&slot))
            continue;
        const Slot* last = rule.schedule.lastEnded(other, slot.launched + 1, slot.start + thresholds::rounding);
        if (last && (!latest || last->end > latest->end))
            latest = last;
    }
    return latest;
}

/// Streams wait only where they are told to: by a call between the two launches that nothing else explains, or within
/// one graph. Some profilers record no such calls at all.
bool couldBeTold(const Rule& rule, const Slot& cause, const Slot& slot)
{
    const std::vector<WaitCall>& waits = rule.waitCalls.list;
    if (waits.empty() || rule.trace.launch(cause.op).call == rule.trace.launch(slot.op).call)
        return true;
    const Slot* ahead = rule.schedule.previous(&slot, rule.streamOf(&slot));
    const Nanos since = std::max(cause.launched, ahead ? ahead->launched : noTime);
    const bool causeCommunicates = !rule.state.commsOf(cause.op).empty();
    constexpr int mostCalls = 256;
    auto wait =
        std::ranges::upper_bound(waits, slot.launched, {}, [](const WaitCall& each) { return each.call->start; });
    for (int seen = 0; seen < mostCalls && wait != waits.begin() && (--wait)->call->start >= since; ++seen) {
        const bool isExplained = (wait->sync && wait->sync->recordedAt != noTime &&
                                  !rule.schedule.byTrack[wait->sync->awaitedStream].empty());
        const bool fits = wait->purpose == WaitPurpose::Unknown ||
                          (wait->purpose == WaitPurpose::ForCollective && causeCommunicates) ||
                          (wait->purpose == WaitPurpose::BeforeLaunch && wait->after == &slot);
        if (fits && !isExplained)
            return true;
    }
    return false;
}

} // namespace

// An op that could have started, and did so only when an op of another stream ended, waited for that op. It then does
// so at each repeat of that place, also where it was not held up:
//
//   stream 20  [-----copy-----]
//   stream  7     wait launch  [gemm]
//
// With no wait call, the two merely competed for the device.
void findStreamWaitsByTiming(Rule& rule)
{
    std::set<std::uint64_t> repeated;
    for (const TrackIndex stream : rule.schedule.streams) {
        Nanos streamFree = noTime;
        for (const Slot& slot : rule.schedule.byTrack[stream]) {
            const Nanos ready = std::max(streamFree, slot.launched);
            streamFree = slot.end;
            if (slot.thread == none || slot.start - ready < thresholds::lateStart)
                continue;
            const Slot* cause = lastEndedBefore(rule, slot);
            if (!cause || !rule.repeats.wasHeldUp(cause, &slot) || !couldBeTold(rule, *cause, slot))
                continue;
            rule.guessStreamWait(cause, &slot, EdgeOrigin::Inferred);
            if (!repeated.insert(rule.repeats.keyOf(cause, &slot)).second)
                continue;
            for (const auto& [from, to] : rule.repeats.occurrencesOf(cause, &slot)) {
                if (rule.repeats.ofStreamWait(from, to, rule.memo).heldUp >= 2)
                    rule.guessStreamWait(from, to, EdgeOrigin::Inferred);
            }
        }
    }
}

} // namespace tracemend
