#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

/// What a stream has been told to wait for at some time.
struct Promise {
    Nanos time = 0;
    std::vector<const Slot*> awaited; ///< At most one op of each stream.
};

class RecordedWaits {
public:
    explicit RecordedWaits(Rule& rule) : m_rule(rule), m_schedule(rule.schedule), m_promises(rule.trace.tracks.size())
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

        std::vector<const Slot*> awaited = heldBy(sync.awaitedStream, sync.recordedAt);
        for (const Slot* slot : awaited)
            m_rule.addStreamWait(slot, next, EdgeOrigin::Recorded);
        if (const Slot* relayed = wait.relay == none ? nullptr : sourceOf(m_rule.waitCalls.list[wait.relay])) {
            m_rule.addStreamWait(relayed, next, EdgeOrigin::Program);
            awaited.push_back(relayed);
        }

        Promise promise{wait.call->start, promisedBy(sync.stream, wait.call->start)};
        for (const Slot* slot : awaited)
            keepLatest(promise.awaited, slot);
        m_promises[sync.stream].push_back(std::move(promise));
    }

private:
    const Slot* sourceOf(const WaitCall& relay) const
    {
        if (relay.collective != none)
            return m_schedule.slot(relay.collective);
        return relay.followsRecord ? relay.before : nullptr;
    }

    /// What a stream was waiting for at a time, with no op of its own behind that wait yet.
    std::vector<const Slot*> promisedBy(TrackIndex stream, Nanos time) const
    {
        const std::vector<Promise>& promises = m_promises[stream];
        const auto later = std::ranges::upper_bound(promises, time, {}, &Promise::time);
        const Slot* last = m_schedule.lastLaunched(stream, time + 1);
        if (later == promises.begin() || (last && last->launched > std::prev(later)->time))
            return {};
        return std::prev(later)->awaited;
    }

    /// All that an event stands for.
    std::vector<const Slot*> heldBy(TrackIndex stream, Nanos recordedAt) const
    {
        std::vector<const Slot*> held = promisedBy(stream, recordedAt);
        if (const Slot* last = m_schedule.lastLaunched(stream, recordedAt + 1))
            keepLatest(held, last);
        return held;
    }

    void keepLatest(std::vector<const Slot*>& slots, const Slot* added) const
    {
        const auto known = std::ranges::find(slots, m_rule.streamOf(added),
                                             [this](const Slot* slot) { return m_rule.streamOf(slot); });
        if (known == slots.end())
            slots.push_back(added);
        else
            *known = std::max(*known, added);
    }

    Rule& m_rule;
    const DeviceSchedule& m_schedule;
    ByTrack<std::vector<Promise>> m_promises;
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
