#include "core/graph/SweepInput.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

/// Bounds a loop of dropped parents, and the cost of a deep one.
constexpr int parentReach = 256;

/// Finds where the graph begins and ends, and which threads have anything to export.
void findFrame(const Trace& trace, SweepInput& input)
{
    SweepInput::Frame& frame = input.frame;
    std::vector<Nanos> firstTimes(trace.lanes.size(), maxTime);
    std::vector<Nanos> lastTimes(trace.lanes.size(), noTime);
    const auto note = [&](LaneIndex lane, Nanos begin, Nanos end) {
        firstTimes[lane] = std::min(firstTimes[lane], begin);
        lastTimes[lane] = std::max(lastTimes[lane], end);
    };
    for (OpIndex index = 0; index < trace.eventOnlyBegin; ++index) {
        if (const Op& op = input.ops[index]; input.fates[index] == Fate::Kept && op.timed() && op.lane != none)
            note(op.lane, op.start, op.end());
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
    for (LaneIndex lane = 0; lane < trace.lanes.size(); ++lane) {
        if (input.calls->byLane[lane].empty())
            continue;
        frame.threads.push_back(lane);
        frame.lastTimes.push_back(lastTimes[lane]);
        end = std::max(end, lastTimes[lane]);
        if (firstTimes[lane] < firstTimes[frame.threads[frame.main]])
            frame.main = static_cast<Index>(frame.threads.size() - 1);
    }
    frame.shortTime = std::clamp<Nanos>(end == noTime ? 0 : (end - begin) / 1000, 1, 10 * microsecond);
}

void findStandInsAndBacklog(SweepInput& input)
{
    const DeviceSchedule& schedule = *input.schedule;
    const Nanos begin = input.frame.begin;
    std::vector<std::vector<Nanos>>& backlog = input.frame.backlog;
    backlog.resize(schedule.byLane.size());
    input.standIns.assign(schedule.byOp.size(), none);
    for (const LaneIndex lane : schedule.streams) {
        OpIndex exported = none;
        for (const Slot& slot : schedule.byLane[lane]) {
            if (input.kept(slot.op) && exported == none) {
                // The first op may also have waited behind work that the profiler never saw.
                const Slot* ahead = schedule.previous(&slot, lane);
                const Nanos delay = slot.start == maxTime ? 0 : slot.start - slot.launched;
                const bool waits =
                    std::ranges::binary_search(input.waits->betweenStreams, slot.op, {}, &Dependency::to);
                if (ahead && ahead->end > slot.launched)
                    backlog[lane].push_back(std::min(ahead->end, slot.start));
                else if (!waits && delay > 100 * microsecond && delay > slot.launched - begin)
                    backlog[lane].push_back(slot.start);
            }
            exported = input.kept(slot.op) ? slot.op : exported;
            input.standIns[slot.op - schedule.deviceBegin] = exported;
        }
    }
    const auto needEnd = [&](OpIndex op, Nanos waitBegin) {
        if (input.standIn(op) == none && schedule.slot(op)->end > waitBegin && schedule.slot(op)->launched < begin)
            backlog[input.ops[op].lane].push_back(schedule.slot(op)->end);
    };
    for (const Dependency& wait : input.waits->betweenStreams) {
        if (input.kept(wait.to))
            needEnd(wait.from, schedule.slot(wait.to)->launched);
    }
    for (const std::vector<HostWait>& waits : input.waits->byLane) {
        for (const HostWait& wait : waits) {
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

template <typename Item, typename Same>
Change changeOf(const std::vector<Item>& before, const std::vector<Item>& after, Same same)
{
    const auto head = std::mismatch(before.begin(), before.end(), after.begin(), after.end(), same);
    if (head.first == before.end() && head.second == after.end())
        return {};
    const auto tail = std::mismatch(before.rbegin(), std::make_reverse_iterator(head.first), after.rbegin(),
                                    std::make_reverse_iterator(head.second), same);
    return {static_cast<Index>(head.first - before.begin()), static_cast<Index>(before.rend() - tail.first),
            static_cast<Index>(after.rend() - tail.second)};
}

/// Two items are the same only if all that a step looks up through them is the same too.
class Comparison {
public:
    Comparison(const SweepInput& before, const SweepInput& after)
        : m_before(before), m_after(after), m_touched(after.ops.size()), m_waitsOtherwise(after.ops.size())
    {
        after.ops.forEachDifference(before.ops, [this](OpIndex op) { touch(op); });
        for (OpIndex op = 0; op < after.fates.size(); ++op) {
            if (before.fates[op] != after.fates[op])
                touch(op);
        }
        for (const std::vector<Comm>* comms : {&before.comms, &after.comms}) {
            for (std::size_t at = 0; at < comms->size();) {
                const OpIndex op = (*comms)[at].op;
                if (!std::ranges::equal(commsOf(before.comms, op), commsOf(after.comms, op)))
                    touch(op);
                at += commsOf(*comms, op).size();
            }
        }
        std::vector<Dependency> differing;
        std::ranges::set_symmetric_difference(
            before.waits->betweenStreams, after.waits->betweenStreams, std::back_inserter(differing),
            [](const Dependency& a, const Dependency& b) {
                return std::tie(a.to, a.from, a.origin) < std::tie(b.to, b.from, b.origin);
            });
        for (const Dependency& wait : differing)
            m_waitsOtherwise[wait.to] = true;
        for (const Dependency& wait : after.waits->betweenStreams)
            m_waitsOtherwise[wait.to] = m_waitsOtherwise[wait.to] || endsOtherwise(wait.from);
    }

    Change ofCalls(LaneIndex lane) const
    {
        if (m_before.calls == m_after.calls && !m_hostTouched)
            return {};
        return changeOf(m_before.calls->byLane[lane], m_after.calls->byLane[lane],
                        [this](CallOrder::Entry a, CallOrder::Entry b) { return a == b && !touchedOrAbove(a.op); });
    }

    Change ofWaits(LaneIndex lane) const
    {
        return changeOf(
            m_before.waits->byLane[lane], m_after.waits->byLane[lane], [this](const HostWait& a, const HostWait& b) {
                return a == b && std::ranges::none_of(a.awaited, [this](OpIndex op) { return endsOtherwise(op); });
            });
    }

    Change ofLaunches() const
    {
        return changeOf(m_before.schedule->byLaunch, m_after.schedule->byLaunch, [this](const Slot* a, const Slot* b) {
            return *a == *b && !m_waitsOtherwise[a->op] && !touchedOrAbove(a->op);
        });
    }

private:
    void touch(OpIndex op)
    {
        m_touched[op] = true;
        m_hostTouched = m_hostTouched || op < m_after.schedule->deviceBegin;
    }

    /// Whether an op has changed, or any on the way to its kept parent.
    bool touchedOrAbove(OpIndex op) const
    {
        if (m_touched[op] || !m_hostTouched)
            return m_touched[op];
        for (int step = 0; step <= parentReach && (op = m_after.ops[op].parent) != none; ++step) {
            if (m_touched[op] || m_after.kept(op))
                return m_touched[op];
        }
        return false;
    }

    /// Whether waiting for a device op means something else now.
    bool endsOtherwise(OpIndex op) const
    {
        const OpIndex standIn = m_after.standIn(op);
        return m_touched[op] || standIn != m_before.standIn(op) || (standIn != none && m_touched[standIn]);
    }

    const SweepInput& m_before;
    const SweepInput& m_after;
    std::vector<bool> m_touched;
    std::vector<bool> m_waitsOtherwise;
    bool m_hostTouched = false;
};

} // namespace

OpIndex SweepInput::keptParent(OpIndex op) const
{
    OpIndex parent = ops[op].parent;
    for (int step = 0; parent != none && !kept(parent); ++step)
        parent = step < parentReach ? ops[parent].parent : none;
    return parent;
}

std::size_t SweepInput::length() const
{
    std::size_t sum = schedule->byLaunch.size();
    for (const LaneIndex lane : frame.threads)
        sum += calls->byLane[lane].size() + waits->byLane[lane].size();
    return sum;
}

SweepInput gatherInput(const Repaired& state, const Scope& scope, std::shared_ptr<const CallOrder> calls,
                       std::shared_ptr<const DeviceSchedule> schedule, std::shared_ptr<const Waits> waits)
{
    SweepInput input{state.ops, state.comms, scope.fates, std::move(calls), std::move(schedule), std::move(waits)};
    findFrame(state.trace, input);
    findStandInsAndBacklog(input);
    return input;
}

std::vector<Change> findChanges(const SweepInput& before, const SweepInput& after)
{
    const Comparison comparison(before, after);
    const std::vector<LaneIndex>& threads = after.frame.threads;
    std::vector<Change> changes(2 * threads.size() + 1);
    parallelFor(changes.size(), [&](std::size_t at) {
        changes[at] = at / 2 == threads.size() ? comparison.ofLaunches()
                      : at % 2 == 0            ? comparison.ofCalls(threads[at / 2])
                                               : comparison.ofWaits(threads[at / 2]);
    });
    return changes;
}

} // namespace tracemend
