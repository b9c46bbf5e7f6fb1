#include "core/graph/builder/BuildInput.h"

#include "core/base/SortedRows.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

/// Finds where the graph begins and ends, and which threads have anything to export.
void findFrame(const Trace& trace, BuildInput& input)
{
    BuildInput::Frame& frame = input.frame;
    std::vector<Nanos> firstTimes(trace.tracks.size(), maxTime);
    std::vector<Nanos> lastTimes(trace.tracks.size(), noTime);
    const auto note = [&](TrackIndex track, Nanos begin, Nanos end) {
        firstTimes[track] = std::min(firstTimes[track], begin);
        lastTimes[track] = std::max(lastTimes[track], end);
    };
    for (OpIndex index{0}; index < trace.eventOnlyBegin; ++index) {
        if (const Op& op = input.ops[index];
            input.statuses[index] == ExportStatus::Kept && op.timed() && op.track != none)
            note(op.track, op.start, op.end());
    }
    const bool anyOperator = std::ranges::any_of(firstTimes, [](Nanos time) { return time != maxTime; });
    Nanos begin = firstTimes.empty() ? maxTime : std::ranges::min(firstTimes);
    Nanos end = noTime;
    for (const Slot* slot : input.schedule->byLaunch) {
        if (input.kept(slot->op) && slot->start != maxTime && slot->thread != none) {
            note(slot->thread, slot->launched, slot->launched);
            begin = std::min(begin, anyOperator ? slot->start : slot->launched);
            end = std::max(end, slot->end);
        }
    }
    frame.begin = begin == maxTime ? noTime : begin;
    for (TrackIndex track{0}; track < trace.tracks.size(); ++track) {
        if (input.calls->byTrack[track].empty())
            continue;
        frame.threads.push_back(track);
        frame.lastTimes.push_back(lastTimes[track]);
        end = std::max(end, lastTimes[track]);
        if (firstTimes[track] < firstTimes[frame.threads[frame.main]])
            frame.main = static_cast<Index>(frame.threads.size() - 1);
    }
    const Nanos length = end == noTime ? 0 : end - begin;
    frame.shortTime = std::clamp<Nanos>(length / thresholds::shortestGapShare, 1, thresholds::shortestGap);
}

void findStandIns(BuildInput& input)
{
    const DeviceSchedule& schedule = *input.schedule;
    input.standIns.assign(schedule.byOp.size(), none);
    for (const TrackIndex track : schedule.streams) {
        OpIndex exported = none;
        for (const Slot& slot : schedule.byTrack[track]) {
            exported = input.kept(slot.op) ? slot.op : exported;
            input.standIns[slot.op - schedule.deviceBegin] = exported;
        }
    }
}

/// When the work ended that held up the first exported op of a stream, or noTime.
Nanos findEndOfWorkAhead(const BuildInput& input, TrackIndex track)
{
    const DeviceSchedule& schedule = *input.schedule;
    const DeviceSchedule::Stream& stream = schedule.byTrack[track];
    const auto first = std::ranges::find_if(stream, [&](const Slot& slot) { return input.kept(slot.op); });
    if (first == stream.end())
        return noTime;
    if (const Slot* ahead = schedule.previous(&*first, track); ahead && ahead->end > first->launched)
        return std::min(ahead->end, first->start);

    // It may also have waited behind work that the profiler never saw.
    const auto isExported = [&](const Dependency& wait) {
        return input.standIn(wait.from) != none || schedule.slot(wait.from)->launched < input.frame.begin;
    };
    const bool waits = std::ranges::any_of(rowsWith(input.waits->ofDeviceOps, first->op, &Dependency::to), isExported);
    const Nanos delay = first->start == maxTime ? 0 : first->start - first->launched;
    const bool isLate = delay > thresholds::unseenBacklog && delay > first->launched - input.frame.begin;
    return isLate && !waits ? first->start : noTime;
}

void findBacklog(BuildInput& input)
{
    const DeviceSchedule& schedule = *input.schedule;
    const Nanos begin = input.frame.begin;
    ByTrack<std::vector<Nanos>>& backlog = input.frame.backlog;
    backlog.resize(schedule.byTrack.size());
    for (const TrackIndex track : schedule.streams)
        backlog[track].push_back(findEndOfWorkAhead(input, track));
    const auto needEnd = [&](OpIndex op, Nanos waitBegin) {
        if (input.standIn(op) == none && schedule.slot(op)->end > waitBegin && schedule.slot(op)->launched < begin)
            backlog[input.ops[op].track].push_back(schedule.slot(op)->end);
    };
    for (const Dependency& wait : input.waits->ofDeviceOps) {
        if (input.kept(wait.to))
            needEnd(wait.from, schedule.slot(wait.to)->launched);
    }
    for (const std::vector<HostWait>& waits : input.waits->ofThreads) {
        for (const HostWait& wait : waits) {
            if (wait.end < begin)
                continue;
            for (const OpIndex op : wait.awaited)
                needEnd(op, wait.begin);
        }
    }
    for (std::vector<Nanos>& ends : backlog) {
        std::erase_if(ends, [begin](Nanos end) { return end <= begin || end == maxTime; });
        std::ranges::sort(ends);
        ends.erase(std::unique(ends.begin(), ends.end()), ends.end());
    }
}

} // namespace

OpIndex BuildInput::keptParent(OpIndex op) const
{
    OpIndex parent = ops[op].parent;
    for (int step = 0; parent != none && !kept(parent); ++step)
        parent = step < parentReach ? ops[parent].parent : none;
    return parent;
}

BuildInput gatherInput(const Repaired& state, const Scope& scope, const Dependencies& dependencies)
{
    BuildInput input{state.ops,          state.comms,           scope.statuses,
                     dependencies.calls, dependencies.schedule, dependencies.waits};
    findFrame(state.trace, input);
    findStandIns(input);
    findBacklog(input);
    return input;
}

} // namespace tracemend
