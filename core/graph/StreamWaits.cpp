#include "core/graph/Waits.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

/// How far an op may seem to start before the end of what it waited for.
constexpr Nanos inferredSlack = 2 * microsecond;
constexpr Nanos recordedSlack = 20 * microsecond;
/// An op that starts this long after it could have, waited for something; and it starts this soon after that ends.
constexpr Nanos lateness = 10 * microsecond;
constexpr Nanos wakeUp = 30 * microsecond;

class StreamWaitFinder {
public:
    StreamWaitFinder(const Repaired& state, const DeviceSchedule& schedule)
        : m_state(state), m_trace(state.trace), m_schedule(schedule)
    {
    }

    std::vector<Dependency> run()
    {
        if (m_schedule.streams.size() < 2)
            return {};
        addRecorded();
        if (m_waits.empty())
            addAroundCollectives();
        addByTiming();
        const auto key = [](const Dependency& wait) { return std::pair(wait.to, wait.from); };
        std::ranges::stable_sort(m_waits, {}, key);
        m_waits.erase(
            std::unique(m_waits.begin(), m_waits.end(), [&](const auto& a, const auto& b) { return key(a) == key(b); }),
            m_waits.end());
        return std::move(m_waits);
    }

private:
    LaneIndex streamOf(const Slot* slot) const { return m_state.ops[slot->op].lane; }

    bool add(const Slot* from, const Slot* to, EdgeOrigin origin)
    {
        if (!from || !to || streamOf(from) == streamOf(to) || !DeviceSchedule::launchedFirst(from, to) ||
            to->start == maxTime ||
            from->end > to->start + (origin == EdgeOrigin::Recorded ? recordedSlack : inferredSlack))
            return false;
        m_waits.push_back({from->op, to->op, EdgeKind::StreamWait, origin});
        return true;
    }

    void addRecorded()
    {
        for (const Sync& sync : m_trace.syncs) {
            const Call& call = m_trace.calls[sync.call];
            if (m_trace.names.traits(call.name).role != CallRole::StreamWaitEvent || sync.stream == none ||
                sync.awaitedStream == none)
                continue;
            const DeviceSchedule::Stream& stream = m_schedule.byLane[sync.stream];
            const auto next = std::ranges::lower_bound(stream, call.end(), {}, &Slot::launched);
            if (next == stream.end())
                continue;
            if (sync.recordedAt != noTime)
                add(m_schedule.lastLaunched(sync.awaitedStream, sync.recordedAt + 1), &*next, EdgeOrigin::Recorded);
            else
                add(m_schedule.lastEnded(sync.awaitedStream, call.start + 1, next->start + inferredSlack), &*next,
                    EdgeOrigin::Inferred);
        }
    }

    /// The first op that a thread launched after `time` and that is no collective: it runs on the current stream.
    const Slot* nextCompute(LaneIndex thread, Nanos time) const
    {
        const std::vector<const Slot*>& launches = m_computeByThread[thread];
        const auto next = std::ranges::lower_bound(launches, time, {}, &Slot::launched);
        return next == launches.end() ? nullptr : *next;
    }

    /// PyTorch makes a collective's stream wait for the current stream, and later the current stream for it.
    void addAroundCollectives()
    {
        std::vector<bool> communicates(m_trace.launches.size());
        for (const Comm& comm : m_state.comms) {
            if (comm.op >= m_trace.deviceBegin)
                communicates[comm.op - m_trace.deviceBegin] = true;
        }
        m_computeByThread.resize(m_trace.lanes.size());
        const Slot* latest = nullptr;
        for (const Slot* slot : m_schedule.byLaunch) {
            if (slot->thread == none)
                continue;
            std::vector<const Slot*>& own = m_computeByThread[slot->thread];
            if (!communicates[slot->op - m_trace.deviceBegin]) {
                own.push_back(latest = slot);
                continue;
            }
            m_collectives.push_back(slot);
            const Slot* current = own.empty() ? latest : own.back();
            if (current && !add(m_schedule.lastLaunched(streamOf(current), slot->launched), slot, EdgeOrigin::Inferred))
                add(current, slot, EdgeOrigin::Inferred);
        }
        m_awaited.resize(m_trace.launches.size());
        for (const auto& [wait, collective] : m_trace.awaited) {
            const Op& record = m_state.ops[wait];
            if (record.timed() && record.lane != none && collective >= m_trace.deviceBegin)
                m_awaited[collective - m_trace.deviceBegin] =
                    add(m_schedule.slot(collective), nextCompute(record.lane, record.start), EdgeOrigin::Inferred);
        }
        addAtWaitCalls();
    }

    /// The collective operator or autograd task that an op lies in, or else `none`.
    OpIndex taskAround(OpIndex op) const
    {
        OpIndex task = none;
        for (int reach = 16; op != none && reach > 0; --reach, op = m_state.ops[op].parent) {
            const NameTraits traits = m_state.traits(op);
            if (traits.backward)
                return op;
            task = traits.commCall ? op : task;
        }
        return task;
    }

    /// DDP waits through futures, which leave only a call. Each such call takes the oldest collective that nothing
    /// has waited for yet; the calls made while a collective is being launched do not count.
    void addAtWaitCalls()
    {
        std::vector<const Call*> calls;
        for (Index call = 0; call < m_trace.calls.size() && !m_collectives.empty(); ++call) {
            if (m_trace.names.traits(m_trace.calls[call].name).role == CallRole::StreamWaitEvent &&
                m_trace.calls[call].start != noTime)
                calls.push_back(&m_trace.calls[call]);
        }
        std::ranges::stable_sort(calls, {}, &Call::start);
        std::size_t launched = 0;
        std::size_t oldest = 0;
        for (const Call* call : calls) {
            while (launched < m_collectives.size() && m_collectives[launched]->launched < call->start)
                ++launched;
            while (oldest < launched && m_awaited[m_collectives[oldest]->op - m_trace.deviceBegin])
                ++oldest;
            if (oldest == launched)
                continue;
            const OpIndex task = taskAround(call->op);
            const auto launches = [&](std::size_t at) {
                return at < m_collectives.size() && taskAround(m_state.ops[m_collectives[at]->op].parent) == task;
            };
            if (task != none && (launches(launched - 1) || launches(launched)))
                continue;
            const Slot* collective = m_collectives[oldest];
            const Slot* next = nextCompute(call->lane, call->end());
            if (next && (streamOf(next) == streamOf(collective) || add(collective, next, EdgeOrigin::Inferred)))
                ++oldest;
        }
    }

    void addByTiming()
    {
        for (const LaneIndex stream : m_schedule.streams) {
            Nanos free = noTime;
            for (const Slot& slot : m_schedule.byLane[stream]) {
                const Nanos ready = std::max(std::exchange(free, slot.end), slot.launched);
                if (slot.thread == none || slot.start - ready < lateness)
                    continue;
                const Slot* cause = nullptr;
                for (const LaneIndex other : m_schedule.streams) {
                    const Slot* last = other == stream
                                           ? nullptr
                                           : m_schedule.lastEnded(other, slot.launched + 1, slot.start + inferredSlack);
                    if (last && last->end > ready && (!cause || last->end > cause->end))
                        cause = last;
                }
                if (cause && slot.start - cause->end <= std::max(wakeUp, (slot.start - ready) / 20))
                    add(cause, &slot, EdgeOrigin::Inferred);
            }
        }
    }

    const Repaired& m_state;
    const Trace& m_trace;
    const DeviceSchedule& m_schedule;
    std::vector<Dependency> m_waits;
    std::vector<std::vector<const Slot*>> m_computeByThread;
    std::vector<const Slot*> m_collectives;
    std::vector<bool> m_awaited;
};

} // namespace

std::vector<Dependency> findStreamWaits(const Repaired& state, const DeviceSchedule& schedule)
{
    return StreamWaitFinder(state, schedule).run();
}

} // namespace tracemend
