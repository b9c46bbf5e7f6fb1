#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

class RecordedWaits {
public:
    explicit RecordedWaits(Rule& rule)
        : m_rule(rule), m_schedule(rule.schedule), m_pending(rule.state.ops, rule.schedule)
    {
    }

    void add(const WaitCall& wait)
    {
        const Sync& sync = *wait.sync;
        const Slot* next = m_schedule.firstLaunched(sync.stream, wait.call->end());
        if (sync.recordedAt == noTime) {
            if (next)
                m_rule.addStreamWait(
                    m_schedule.lastEnded(sync.awaitedStream, wait.call->start + 1, next->start + thresholds::rounding),
                    next, EdgeOrigin::Inferred);
            return;
        }

        std::vector<const Slot*> awaited = m_pending.heldBy(sync.awaitedStream, sync.recordedAt);
        for (const Slot* slot : awaited)
            m_rule.addStreamWait(slot, next, EdgeOrigin::Recorded);
        if (const Slot* relayed = wait.relay == none ? nullptr : sourceOf(m_rule.waitCalls.list[wait.relay])) {
            m_rule.addStreamWait(relayed, next, EdgeOrigin::Program);
            awaited.push_back(relayed);
        }

        for (const Slot* slot : awaited) {
            m_rule.pending.push_back({sync.stream, wait.call->start, slot});
            m_pending.add(m_rule.pending.back());
        }
    }

private:
    const Slot* sourceOf(const WaitCall& relay) const
    {
        if (relay.collective != none)
            return m_schedule.slot(relay.collective);
        return relay.followsRecord ? relay.before : nullptr;
    }

    Rule& m_rule;
    const DeviceSchedule& m_schedule;
    PendingWaits m_pending;
};

} // namespace

// A `Stream Wait Event` names both streams, and the call that recorded the event. An event also stands for what its
// stream was waiting for, so a wait passes through a stream that runs nothing:
//
//   stream 20  [all-gather]--record
//   stream 28                 wait--record
//   stream  7                        wait--[copy]     so "copy" follows "all-gather"
void findRecordedStreamWaits(Rule& rule)
{
    RecordedWaits waits(rule);
    for (const WaitCall& wait : rule.waitCalls.list) {
        if (wait.sync)
            waits.add(wait);
    }
}

} // namespace tracemend
