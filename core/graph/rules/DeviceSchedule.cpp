#include "core/graph/rules/DeviceSchedule.h"

#include "core/base/Parallel.h"
#include "core/graph/rules/Thresholds.h"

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
    if (const CallIndex made = state.trace.launch(index).call; made != none) {
        const Call& call = state.trace.calls[made];
        const CallRole role = state.trace.names.traits(call.name).role;
        // An asynchronous copy to the device blocks only if the driver cannot stage it, and then its call is long.
        const NameTraits copy = state.traits(index);
        const bool wasStaged = copy.toDevice && call.duration <= thresholds::longCall;
        const bool blocks =
            role == CallRole::BlockingCopy || (role == CallRole::AsyncCopy && copy.hostCopy && !wasStaged);
        const bool waitsForIt = blocks && !op.staged;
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
        slot.thread = state.ops[op.parent].track;
    } else if (const CallIndex call = state.trace.launch(index).call; call != none) {
        slot.launched = state.trace.calls[call].start;
    }
    return slot;
}

void putInOrder(const Repaired& state, DeviceSchedule::Stream& stream)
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
        const CallIndex call = state.trace.launch(stream[at].op).call;
        const bool together = call != none && call == state.trace.launch(stream[at - 1].op).call &&
                              state.ops[stream[at].op].parent == state.ops[stream[at - 1].op].parent;
        if (together || stream[at].launched < stream[at - 1].launched)
            stream[at].launched = stream[at - 1].launched;
    }
}

bool anyGraphLaunch(const Names& names)
{
    for (NameId name{0}; name < names.size(); ++name) {
        if (names.traits(name).graphLaunch)
            return true;
    }
    return false;
}

bool isOfGraph(const Trace& trace, const Slot& slot)
{
    const CallIndex call = trace.launch(slot.op).call;
    return slot.thread != none && call != none && trace.names.traits(trace.calls[call].name).graphLaunch;
}

/// The ops of a graph are launched at one moment in all its streams, so that any may wait for any other.
void launchGraphsAtOnce(const Repaired& state, ByTrack<DeviceSchedule::Stream>& streams)
{
    std::map<std::pair<CallIndex, OpIndex>, std::vector<Slot*>> graphs;
    for (DeviceSchedule::Stream& stream : streams) {
        for (Slot& slot : stream) {
            if (isOfGraph(state.trace, slot))
                graphs[{state.trace.launch(slot.op).call, state.ops[slot.op].parent}].push_back(&slot);
        }
    }
    for (const auto& graph : graphs) {
        const Nanos earliest = std::ranges::min(graph.second, {}, &Slot::launched)->launched;
        for (Slot* slot : graph.second)
            slot->launched = earliest;
    }
}

ByTrack<DeviceSchedule::Stream> fillStreams(const Repaired& state, const Progress& progress)
{
    ByTrack<DeviceSchedule::Stream> streams(state.trace.tracks.size());
    for (OpIndex op = state.trace.deviceBegin; op < state.ops.size(); ++op) {
        progress.check();
        if (!state.ops[op].shadowed)
            streams[state.ops[op].track].push_back(slotOf(state, op));
    }
    return streams;
}

/// Merges runs that are each in the order of launch. `bounds` has the start of each, and the end of the last.
void mergeRuns(std::vector<const Slot*>& slots, const std::vector<std::ptrdiff_t>& bounds)
{
    const std::size_t runs = bounds.size() - 1;
    const auto startOf = [&](std::size_t run) { return slots.begin() + bounds[std::min(run, runs)]; };
    for (std::size_t width = 1; width < runs; width *= 2) {
        for (std::size_t run = 0; run + width < runs; run += 2 * width)
            std::inplace_merge(startOf(run), startOf(run + width), startOf(run + 2 * width),
                               DeviceSchedule::launchedFirst);
    }
}

} // namespace

bool DeviceSchedule::launchedFirst(const Slot* a, const Slot* b)
{
    return std::pair(a->launched, a->start) < std::pair(b->launched, b->start);
}

const Slot* DeviceSchedule::firstLaunched(TrackIndex stream, Nanos time) const
{
    const auto next = std::ranges::lower_bound(byTrack[stream], time, {}, &Slot::launched);
    return next == byTrack[stream].end() ? nullptr : &*next;
}

const Slot* DeviceSchedule::lastLaunched(TrackIndex stream, Nanos time) const
{
    const auto after = std::ranges::lower_bound(byTrack[stream], time, {}, &Slot::launched);
    return after == byTrack[stream].begin() ? nullptr : &*std::prev(after);
}

const Slot* DeviceSchedule::lastEnded(TrackIndex stream, Nanos launchedBefore, Nanos endedBy) const
{
    const auto after = std::ranges::partition_point(
        byTrack[stream], [&](const Slot& slot) { return slot.launched < launchedBefore && slot.end <= endedBy; });
    if (after == byTrack[stream].begin())
        return nullptr;
    const Slot& last = *std::prev(after); // ops that overlap in a stream are not quite in the order of their ends
    return last.launched < launchedBefore && last.end <= endedBy ? &last : nullptr;
}

DeviceSchedule scheduleDevice(const Repaired& state, const Progress& progress)
{
    const Trace& trace = state.trace;
    DeviceSchedule schedule;
    schedule.deviceBegin = trace.deviceBegin;
    schedule.byTrack = fillStreams(state, progress);
    const bool anyGraph = anyGraphLaunch(trace.names);
    if (anyGraph)
        launchGraphsAtOnce(state, schedule.byTrack);
    schedule.byOp.resize(trace.launches.size());
    schedule.byLaunch.reserve(trace.launches.size());
    std::vector<std::ptrdiff_t> runs{0};
    for (TrackIndex track{0}; track < schedule.byTrack.size(); ++track) {
        if (schedule.byTrack[track].empty())
            continue;
        progress.check();
        schedule.streams.push_back(track);
        schedule.byTrack[track].shrink_to_fit();
        putInOrder(state, schedule.byTrack[track]);
        for (const Slot& slot : schedule.byTrack[track]) {
            schedule.byOp[slot.op - trace.deviceBegin] = &slot;
            if (state.ops[slot.op].parent != none)
                schedule.byLaunch.push_back(&slot);
            if (anyGraph && isOfGraph(trace, slot))
                schedule.ofGraphs.push_back(&slot);
        }
        runs.push_back(std::ssize(schedule.byLaunch));
    }
    mergeRuns(schedule.byLaunch, runs);
    return schedule;
}

} // namespace tracemend
