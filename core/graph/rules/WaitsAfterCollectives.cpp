#include "core/graph/rules/Rule.h"

#include <deque>

namespace tracemend {
namespace {

class CollectiveWaits {
public:
    explicit CollectiveWaits(Rule& rule) : m_rule(rule), m_collectives(rule.current.collectives()) {}

    /// A `wait` record names its collective, whether or not its call was recorded.
    void addAtWaitRecords()
    {
        std::set<OpIndex> explained;
        for (const WaitCall& wait : m_rule.waitCalls.list) {
            if (wait.sync || wait.isRelay)
                explained.insert(wait.call->op);
        }
        for (const auto& [wait, collective] : m_rule.trace.awaited) {
            const Op& record = m_rule.state.ops[wait];
            if (!record.timed() || record.track == none || collective < m_rule.trace.deviceBegin)
                continue;
            const Slot* awaited = m_rule.schedule.slot(collective);
            if (!awaited)
                continue;
            m_named.insert(awaited);
            if (!explained.contains(wait))
                addWait(awaited, record.track, record.start);
        }
    }

    /// DDP and FSDP wait through futures and events, which leave only a call, and old records have no number. Each
    /// iteration is worked out afresh from the start of the one before, so that one wrong guess does not spread.
    void addAtWaitCalls()
    {
        const auto iterationOf = [this](const WaitCall& wait) { return stepAt(wait.call->start); };
        const std::vector<WaitCall>& waits = m_rule.waitCalls.list;
        for (auto first = waits.begin(); first != waits.end();) {
            const Index iteration = iterationOf(*first);
            const Index earliest = std::max<Index>(iteration, 1) - 1;
            const auto isEarlier = [&](const Slot* collective) { return stepAt(collective->launched) < earliest; };
            m_launched = static_cast<std::size_t>(std::ranges::partition_point(m_collectives, isEarlier) -
                                                  m_collectives.begin());
            m_unawaited.clear();
            auto wait = std::ranges::lower_bound(waits.begin(), first, earliest, {}, iterationOf);
            for (; wait != first; ++wait)
                follow(*wait);
            for (; first != waits.end() && iterationOf(*first) == iteration; ++first) {
                if (const Slot* guessed = follow(*first))
                    addWait(guessed, first->call->track, first->call->end());
            }
        }
    }

private:
    /// The iterations count from 1 here, and 0 is the time before them.
    Index stepAt(Nanos time) const { return m_rule.iterations.at(time) + 1; }

    /// Settles what a call waits for. Returns that collective if it had to be guessed.
    const Slot* follow(const WaitCall& wait)
    {
        takeLaunchesBefore(wait.call->start);
        if (wait.sync && wait.sync->recordedAt != noTime)
            settle(m_rule.schedule.lastLaunched(wait.sync->awaitedStream, wait.sync->recordedAt + 1));
        if (wait.collective != none) {
            settle(m_rule.schedule.slot(wait.collective));
            return nullptr;
        }
        const Slot* guessed = !wait.sync && !wait.isRelay && mayBeForCollective(wait) ? guess(wait) : nullptr;
        settle(guessed);
        return guessed;
    }

    void takeLaunchesBefore(Nanos time)
    {
        for (; m_launched < m_collectives.size() && m_collectives[m_launched]->launched < time; ++m_launched) {
            const Slot* collective = m_collectives[m_launched];
            const Slot* compute = m_rule.current.lastComputeOf(collective->thread, collective->launched);
            const bool runsOnCurrentStream = compute && m_rule.streamOf(compute) == m_rule.streamOf(collective);
            if (!runsOnCurrentStream && !m_named.contains(collective))
                m_unawaited.push_back(collective);
        }
        constexpr std::size_t mostUnawaited = 256;
        while (m_unawaited.size() > mostUnawaited)
            m_unawaited.pop_front();
    }

    /// A wait for an op covers all before it in its stream. Those whose own `wait` record is still to come stay, or
    /// that record would be taken for a later collective. The op may be null.
    void settle(const Slot* awaited)
    {
        std::erase_if(m_unawaited, [&](const Slot* each) {
            const bool isCovered = awaited && m_rule.streamOf(each) == m_rule.streamOf(awaited) && each < awaited;
            return each == awaited || (isCovered && !getsWaitRecord(each));
        });
    }

    /// DDP and FSDP wait for their types of collective through futures and events. All others need `Work::wait`.
    bool getsWaitRecord(const Slot* collective) const
    {
        const CommType type = m_rule.state.commsOf(collective->op).front().type;
        const bool isOfDataParallel =
            type == CommType::AllReduce || type == CommType::AllGather || type == CommType::ReduceScatter;
        return m_anyWaitRecord && !isOfDataParallel;
    }

    /// The next op of the current stream follows the collective, whichever thread launches it. So does a collective
    /// that the thread launches before that, since its stream waits for the current one.
    void addWait(const Slot* awaited, TrackIndex thread, Nanos time)
    {
        const TrackIndex stream = m_rule.current.ofWait(thread, time);
        if (stream == none)
            return;
        m_rule.pending.push_back({stream, time, awaited});
        const Slot* consumer = m_rule.schedule.firstLaunched(stream, time);
        m_rule.addStreamWait(awaited, consumer, EdgeOrigin::Program);
        const auto next = std::ranges::lower_bound(m_collectives, time, {}, &Slot::launched);
        if (next != m_collectives.end() && (*next)->thread == thread &&
            (!consumer || (*next)->launched < consumer->launched))
            m_rule.guessStreamWait(awaited, *next, EdgeOrigin::Program);
    }

    /// Programs wait in any order. So this takes the latest collective that is seen to hold up the consumer, here or at
    /// a repeat of this place, and only else the oldest that fits.
    const Slot* guess(const WaitCall& wait)
    {
        const Nanos time = wait.call->end();
        const TrackIndex stream = m_rule.current.ofWait(wait.call->track, time);
        const Slot* consumer = stream == none ? nullptr : m_rule.schedule.firstLaunched(stream, time);
        const bool endsBackward = isEndOfBackward(wait, consumer);
        const Slot* chosen = nullptr;
        for (const Slot* candidate : m_unawaited) {
            if (consumer && !m_rule.fitsEverywhere(candidate, consumer))
                continue;
            const CommType type = m_rule.state.commsOf(candidate->op).front().type;
            const bool heldUp = consumer && m_rule.repeats.ofStreamWait(candidate, consumer, m_rule.memo).heldUp > 0;
            const bool isGradient =
                endsBackward && type == CommType::AllReduce && candidate->thread == wait.call->track;
            const bool suits = wait.purpose == WaitPurpose::ForCollective || !getsWaitRecord(candidate);
            if (heldUp || isGradient || (!chosen && suits))
                chosen = candidate;
        }
        return chosen;
    }

    /// DDP waits for all its all-reduces after the last autograd task, before another thread goes on.
    bool isEndOfBackward(const WaitCall& wait, const Slot* consumer) const
    {
        const bool followsTask = wait.before && taskAround(m_rule.state.ops[wait.before->op].parent) != none;
        return followsTask && taskAround(wait.call->op) == none && consumer && consumer->thread != wait.call->track;
    }

    /// The autograd task that an op lies in, or `none`.
    OpIndex taskAround(OpIndex op) const
    {
        constexpr int mostLevels = 16;
        for (int level = 0; op != none && level < mostLevels; ++level, op = m_rule.state.ops[op].parent) {
            if (m_rule.state.traits(op).backward)
                return op;
        }
        return none;
    }

    /// A call with no record around it is none if it forks a side stream, or if it is in the autograd task that
    /// launches a collective: a hook's future makes a stream of its own wait there.
    bool mayBeForCollective(const WaitCall& wait) const
    {
        if (wait.purpose != WaitPurpose::Unknown)
            return wait.purpose == WaitPurpose::ForCollective;
        const auto isCollective = [this](const Slot* slot) { return slot && !m_rule.state.commsOf(slot->op).empty(); };
        if (wait.followsRecord && !isCollective(wait.before))
            return false;
        const OpIndex task = taskAround(wait.call->op);
        const auto isOfTask = [&](const Slot* slot) {
            return isCollective(slot) && taskAround(m_rule.state.ops[slot->op].parent) == task;
        };
        return task == none || (!isOfTask(wait.before) && !isOfTask(wait.after));
    }

    Rule& m_rule;
    std::span<const Slot* const> m_collectives;
    bool m_anyWaitRecord =
        std::ranges::count(m_rule.waitCalls.list, WaitPurpose::ForCollective, &WaitCall::purpose) > 0;
    std::set<const Slot*> m_named;
    std::size_t m_launched = 0;
    std::deque<const Slot*> m_unawaited; ///< In the order of launch.
};

} // namespace

// Waiting for a collective makes the current stream wait, and not the host:
//
//   thread       wait()  launch
//   stream 20  [all-reduce]
//   stream  7              \--[optimizer]
void findWaitsAfterCollectives(Rule& rule)
{
    if (rule.schedule.streams.size() < 2)
        return;
    CollectiveWaits waits(rule);
    waits.addAtWaitRecords();
    waits.addAtWaitCalls();
}

} // namespace tracemend
