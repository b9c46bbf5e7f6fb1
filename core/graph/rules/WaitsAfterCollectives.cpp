#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

class CollectiveWaits {
public:
    explicit CollectiveWaits(Rule& rule)
        : m_rule(rule), m_computeOfThread(rule.trace.tracks.size()), m_awaited(rule.state.ops.size())
    {
        const ByOp<bool> communicates = rule.state.communicatingOps();
        for (const Slot* slot : rule.schedule.byLaunch) {
            if (slot->thread == none)
                continue;
            if (communicates[slot->op])
                m_collectives.push_back(slot);
            else
                m_computeOfThread[slot->thread].push_back(slot);
        }
    }

    /// A `wait` record names its collective.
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
            const Slot* next = nextCompute(record.track, record.start);
            m_awaited[collective] = explained.contains(wait) ||
                                    m_rule.addStreamWait(m_rule.schedule.slot(collective), next, EdgeOrigin::Program);
        }
    }

    /// DDP and FSDP wait through futures and events, which leave only a call. Each such call takes the oldest
    /// collective that nothing has waited for yet.
    void addAtWaitCalls()
    {
        std::size_t launched = 0;
        std::size_t oldest = 0;
        for (const WaitCall& wait : m_rule.waitCalls.list) {
            while (launched < m_collectives.size() && m_collectives[launched]->launched < wait.call->start)
                ++launched;
            if (wait.sync)
                noteRecorded(*wait.sync);
            while (oldest < launched && m_awaited[m_collectives[oldest]->op])
                ++oldest;
            if (oldest == launched || wait.sync || wait.isRelay || isPartOfLaunch(wait))
                continue;

            const Slot* collective = m_collectives[oldest];
            const Slot* next = nextCompute(wait.call->track, wait.call->end());
            const bool sameStream = next && m_rule.streamOf(next) == m_rule.streamOf(collective);
            const bool isNamed = wait.collective != none && m_awaited[wait.collective];
            if (!isNamed && (sameStream || m_rule.addStreamWait(collective, next, EdgeOrigin::Program)))
                ++oldest;
        }
    }

private:
    /// The first op that a thread launched after `time` and that is no collective: it runs on the current stream.
    const Slot* nextCompute(TrackIndex thread, Nanos time) const
    {
        const std::vector<const Slot*>& launches = m_computeOfThread[thread];
        const auto next = std::ranges::lower_bound(launches, time, {}, &Slot::launched);
        return next == launches.end() ? nullptr : *next;
    }

    /// The autograd task that an op lies in, else the outermost collective operator, else `none`.
    OpIndex taskAround(OpIndex op) const
    {
        constexpr int mostLevels = 16;
        OpIndex task = none;
        for (int level = 0; op != none && level < mostLevels; ++level) {
            const NameTraits traits = m_rule.state.traits(op);
            if (traits.backward)
                return op;
            if (traits.commCall)
                task = op;
            op = m_rule.state.ops[op].parent;
        }
        return task;
    }

    void noteRecorded(const Sync& sync)
    {
        const Slot* slot =
            sync.recordedAt == noTime ? nullptr : m_rule.schedule.lastLaunched(sync.awaitedStream, sync.recordedAt + 1);
        for (; slot && !m_awaited[slot->op]; slot = m_rule.schedule.previous(slot, sync.awaitedStream))
            m_awaited[slot->op] = true;
    }

    /// Whether a call was made on the way to launching a collective or a side stream's work, or just after a
    /// collective by the task that launched it.
    bool isPartOfLaunch(const WaitCall& wait) const
    {
        const auto isCollective = [this](const Slot* slot) { return slot && !m_rule.state.commsOf(slot->op).empty(); };
        if (wait.followsRecord && !isCollective(wait.before))
            return true;
        const OpIndex task = taskAround(wait.call->op);
        const auto isOfTask = [&](const Slot* slot) {
            return isCollective(slot) && taskAround(m_rule.state.ops[slot->op].parent) == task;
        };
        return task != none && (isOfTask(wait.before) || isOfTask(wait.after));
    }

    Rule& m_rule;
    ByTrack<std::vector<const Slot*>> m_computeOfThread;
    std::vector<const Slot*> m_collectives;
    ByOp<bool> m_awaited;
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
