#include "core/graph/DeviceSchedule.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

/// The moment within its call at which an op counts as launched. A call may take long to load a kernel or to find
/// room in the queue, and that time is the host's; a copy is under way while its call waits for it.
Nanos launchTime(const Repaired& state, OpIndex index, Nanos start)
{
    const Op& op = state.ops[index];
    const Op& launcher = state.ops[op.parent];
    const bool byHand = op.evidence == Evidence::ByHand || op.evidence == Evidence::Neighbours;
    if (const Index made = state.trace.launch(index).call; made != none) {
        const Call& call = state.trace.calls[made];
        const CallRole role = state.trace.names.traits(call.name).role;
        const bool waitsForIt =
            role == CallRole::BlockingCopy || (role == CallRole::AsyncCopy && state.traits(index).hostCopy);
        if (!byHand || !launcher.timed() || (launcher.start <= call.start && call.start <= launcher.end()))
            return waitsForIt ? call.start : std::clamp(start, call.start, call.end());
    }
    if (!launcher.timed() || !op.timed())
        return start;
    return byHand ? std::min(start, launcher.end()) : std::clamp(start, launcher.start, launcher.end());
}

Slot slotOf(const Repaired& state, OpIndex index)
{
    const Op& op = state.ops[index];
    Slot slot{noTime, op.timed() ? op.start : maxTime, op.timed() ? op.end() : maxTime, index, none};
    if (op.parent != none) {
        slot.launched = launchTime(state, index, slot.start);
        slot.thread = state.ops[op.parent].lane;
    } else if (const Index call = state.trace.launch(index).call; call != none) {
        slot.launched = state.trace.calls[call].start;
    }
    return slot;
}

void settle(const Repaired& state, DeviceSchedule::Stream& stream)
{
    const auto ranFirst = [&](const Slot& a, const Slot& b) {
        if (a.start != b.start)
            return a.start < b.start;
        return std::tuple(a.launched, state.trace.launch(a.op).correlation, a.end, std::string_view(state.name(a.op)),
                          a.op) < std::tuple(b.launched, state.trace.launch(b.op).correlation, b.end,
                                             std::string_view(state.name(b.op)), b.op);
    };
    if (!std::ranges::is_sorted(stream, ranFirst))
        std::ranges::stable_sort(stream, ranFirst);
    for (std::size_t at = 1; at < stream.size(); ++at) {
        // The ops of one graph launch are launched together, with the first of them.
        const Index call = state.trace.launch(stream[at].op).call;
        const bool together = call != none && call == state.trace.launch(stream[at - 1].op).call &&
                              state.ops[stream[at].op].parent == state.ops[stream[at - 1].op].parent;
        if (together || stream[at].launched < stream[at - 1].launched)
            stream[at].launched = stream[at - 1].launched;
    }
}

} // namespace

bool DeviceSchedule::launchedFirst(const Slot* a, const Slot* b)
{
    return std::pair(a->launched, a->start) < std::pair(b->launched, b->start);
}

const Slot* DeviceSchedule::lastLaunched(LaneIndex stream, Nanos time) const
{
    const auto after = std::ranges::lower_bound(byLane[stream], time, {}, &Slot::launched);
    return after == byLane[stream].begin() ? nullptr : &*std::prev(after);
}

const Slot* DeviceSchedule::lastEnded(LaneIndex stream, Nanos launchedBefore, Nanos endedBy) const
{
    const auto after = std::ranges::partition_point(
        byLane[stream], [&](const Slot& slot) { return slot.launched < launchedBefore && slot.end <= endedBy; });
    if (after == byLane[stream].begin())
        return nullptr;
    const Slot& last = *std::prev(after); // ops that overlap in a stream are not quite in the order of their ends
    return last.launched < launchedBefore && last.end <= endedBy ? &last : nullptr;
}

bool scheduledAlike(const Repaired& a, const Repaired& b)
{
    const auto place = [](const Op& op) { return std::tuple(op.start, op.duration, op.lane); };
    const auto link = [](const Op& op) { return std::tuple(op.parent, op.evidence, bool{op.shadowed}); };
    return !a.ops.anyDifference(b.ops, [&](OpIndex op) {
        return place(a.ops[op]) != place(b.ops[op]) ||
               (op >= a.trace.deviceBegin && link(a.ops[op]) != link(b.ops[op]));
    });
}

DeviceSchedule scheduleDevice(const Repaired& state, const DeviceSchedule* earlier, const Progress& progress)
{
    const Trace& trace = state.trace;
    DeviceSchedule schedule;
    schedule.deviceBegin = trace.deviceBegin;
    schedule.byLane.resize(trace.lanes.size());
    schedule.byOp.resize(trace.launches.size());
    if (earlier && trace.duplicates.empty()) {
        for (const LaneIndex lane : earlier->streams) {
            DeviceSchedule::Stream& stream = schedule.byLane[lane] = earlier->byLane[lane];
            parallelSlices(stream.size(), [&](std::size_t first, std::size_t end) {
                for (std::size_t at = first; at < end; ++at) {
                    const OpIndex soon = stream[std::min(at + lookAhead, end - 1)].op;
                    state.ops.prefetch(state.ops[soon].parent);
                    trace.calls.prefetch(trace.launch(soon).call);
                    stream[at] = slotOf(state, stream[at].op);
                }
            });
        }
    } else {
        for (OpIndex op = trace.deviceBegin; op < state.ops.size(); ++op) {
            progress.check();
            if (!state.ops[op].shadowed)
                schedule.byLane[state.ops[op].lane].push_back(slotOf(state, op));
        }
    }
    schedule.byLaunch.reserve(trace.launches.size());
    std::vector<std::ptrdiff_t> runs{0};
    for (LaneIndex lane = 0; lane < schedule.byLane.size(); ++lane) {
        if (schedule.byLane[lane].empty())
            continue;
        progress.check();
        schedule.streams.push_back(lane);
        schedule.byLane[lane].shrink_to_fit();
        settle(state, schedule.byLane[lane]);
        for (const Slot& slot : schedule.byLane[lane]) {
            schedule.byOp[slot.op - trace.deviceBegin] = &slot;
            if (state.ops[slot.op].parent != none)
                schedule.byLaunch.push_back(&slot);
        }
        runs.push_back(static_cast<std::ptrdiff_t>(schedule.byLaunch.size()));
    }
    const auto at = [&](std::size_t run) { return schedule.byLaunch.begin() + runs[std::min(run, runs.size() - 1)]; };
    for (std::size_t width = 1; width < runs.size() - 1; width *= 2) {
        for (std::size_t run = 0; run + width < runs.size() - 1; run += 2 * width)
            std::inplace_merge(at(run), at(run + width), at(run + 2 * width), DeviceSchedule::launchedFirst);
    }
    return schedule;
}

} // namespace tracemend
