#include "core/graph/rules/Rule.h"

namespace tracemend {

namespace {

/// Whether the waits between two launches include one of which nothing is recorded.
bool isUnexplained(const Rule& rule, const Slot& compute, const Slot& collective)
{
    const std::vector<WaitCall>& waits = rule.waitCalls.list;
    auto wait =
        std::ranges::lower_bound(waits, collective.launched, {}, [](const WaitCall& each) { return each.call->start; });
    while (wait != waits.begin() && (--wait)->call->start >= compute.launched) {
        if (wait->after == &collective)
            return !wait->sync && !wait->isRelay;
    }
    return false;
}

} // namespace

// PyTorch makes a collective's stream wait for the current stream, which is where its thread computed last:
//
//   stream  7  [gemm]
//   stream 20        \--[all-reduce]
void findWaitsBeforeCollectives(Rule& rule)
{
    if (rule.schedule.streams.size() < 2)
        return;
    const ByOp<bool> communicates = rule.state.communicatingOps();
    ByTrack<const Slot*> lastComputeOfThread(rule.trace.tracks.size());
    const Slot* lastCompute = nullptr;
    for (const Slot* slot : rule.schedule.byLaunch) {
        if (slot->thread == none)
            continue;
        if (!communicates[slot->op]) {
            lastComputeOfThread[slot->thread] = slot;
            lastCompute = slot;
            continue;
        }
        const Slot* current = lastComputeOfThread[slot->thread] ? lastComputeOfThread[slot->thread] : lastCompute;
        if (!current || (rule.waitCalls.anyRecorded && !isUnexplained(rule, *current, *slot)))
            continue;
        const Slot* lastOfItsStream = rule.schedule.lastLaunched(rule.streamOf(current), slot->launched);
        if (!rule.guessStreamWait(lastOfItsStream, slot, EdgeOrigin::Program))
            rule.guessStreamWait(current, slot, EdgeOrigin::Program);
    }
}

} // namespace tracemend
