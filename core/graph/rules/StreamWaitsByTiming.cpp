#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

/// The op of another stream that ended last between `ready` and the start of `slot`, or null.
const Slot* lastEndedMeanwhile(const Rule& rule, const Slot& slot, Nanos ready)
{
    const Slot* latest = nullptr;
    for (const TrackIndex other : rule.schedule.streams) {
        if (other == rule.streamOf(&slot))
            continue;
        const Slot* last = rule.schedule.lastEnded(other, slot.launched + 1, slot.start + thresholds::rounding);
        if (last && last->end > ready && (!latest || last->end > latest->end))
            latest = last;
    }
    return latest;
}

} // namespace

// An op that could have started, and did so only when an op of another stream ended, waited for that op:
//
//   stream 20  [-----copy-----]
//   stream  7     launch . . . [gemm]
void findStreamWaitsByTiming(Rule& rule)
{
    for (const TrackIndex stream : rule.schedule.streams) {
        Nanos streamFree = noTime;
        for (const Slot& slot : rule.schedule.byTrack[stream]) {
            const Nanos ready = std::max(streamFree, slot.launched);
            streamFree = slot.end;
            const Nanos delay = slot.start - ready;
            if (slot.thread == none || delay < thresholds::lateStart)
                continue;
            const Slot* cause = lastEndedMeanwhile(rule, slot, ready);
            const Nanos wakeUp = std::max(thresholds::streamWakeUp, delay / thresholds::streamWakeUpShare);
            if (cause && slot.start - cause->end <= wakeUp)
                rule.addStreamWait(cause, &slot, EdgeOrigin::Inferred);
        }
    }
}

} // namespace tracemend
