#include "core/graph/Waits.h"

namespace tracemend {
namespace {

using Slot = DeviceSchedule::Slot;

/// How long after a call's end the op that it waited for may seem to end.
constexpr Nanos slack = 10 * microsecond;
constexpr Nanos longCall = 50 * microsecond;
constexpr std::ptrdiff_t fullQueue = 200;

class HostWaitFinder {
public:
    HostWaitFinder(const Repaired& state, const DeviceSchedule& schedule)
        : m_state(state), m_trace(state.trace), m_schedule(schedule)
    {
        for (const Slot* slot : schedule.byLaunch) {
            const Index call = m_trace.launch(slot->op).call;
            if (call != none && slot->launched <= m_trace.calls[call].start && slot->launched < slot->start)
                m_copyOf[call] = slot;
        }
    }

    HostWait waitIn(Index index) const
    {
        const Call& call = m_trace.calls[index];
        HostWait wait{call.start, call.end(), {}, EdgeOrigin::Inferred};
        const auto await = [&](const Slot* slot) {
            if (slot && slot->end <= call.end() + slack && slot->launched <= call.start)
                wait.awaited.push_back(slot->op);
        };
        const CallRole role = m_trace.names.traits(call.name).role;
        const auto sync = std::ranges::lower_bound(m_trace.syncs, index, {}, &Sync::call);
        const bool recorded = sync != m_trace.syncs.end() && sync->call == index;
        if (role == CallRole::DeviceSync || (role == CallRole::Free && drained(call))) {
            wait.origin = role == CallRole::Free ? EdgeOrigin::Inferred : EdgeOrigin::Recorded;
            for (const LaneIndex stream : m_schedule.streams)
                await(m_schedule.lastLaunched(stream, call.start + 1));
        } else if (role == CallRole::StreamSync && recorded && sync->stream != none) {
            wait.origin = EdgeOrigin::Recorded;
            await(m_schedule.lastLaunched(sync->stream, call.start + 1));
        } else if (role == CallRole::EventSync && recorded && sync->awaitedStream != none &&
                   sync->recordedAt != noTime) {
            wait.origin = EdgeOrigin::Recorded;
            await(m_schedule.lastLaunched(sync->awaitedStream, sync->recordedAt + 1));
        } else if (role == CallRole::StreamSync) {
            await(lastOfDrainedStream(call));
        } else if (role == CallRole::EventSync) {
            await(endedDuring(call));
        } else if (const auto copy = m_copyOf.find(index); copy != m_copyOf.end() && role != CallRole::KernelLaunch) {
            // A copy from pageable memory returns once it is staged, which takes a stream with nothing else to do.
            const bool whole = copy->second->end <= call.end() + slack;
            await(whole ? copy->second : m_schedule.previous(copy->second, m_state.ops[copy->second->op].lane));
        } else if (call.duration > longCall && pendingAt(call.start) >= fullQueue) {
            await(endedDuring(call));
        }
        // A stream that waited for another is done only when that one is, even with no op of its own to show it.
        if (const Slot* late = role == CallRole::StreamSync && call.duration > longCall ? endedDuring(call) : nullptr;
            late && late->end > call.end() - longCall && std::ranges::all_of(wait.awaited, [&](OpIndex op) {
                return m_schedule.slot(op)->end < call.end() - longCall;
            })) {
            wait.origin = EdgeOrigin::Inferred;
            await(late);
        }
        return wait;
    }

private:
    /// The op that ended last while the call was running.
    const Slot* endedDuring(const Call& call) const
    {
        const Slot* latest = nullptr;
        for (const LaneIndex stream : m_schedule.streams) {
            const Slot* last = m_schedule.lastEnded(stream, call.start + 1, call.end());
            if (last && last->end > call.start && (!latest || last->end > latest->end))
                latest = last;
        }
        return latest;
    }

    /// Of the streams that were empty when the call returned: the one that it waited for, else the one used last.
    const Slot* lastOfDrainedStream(const Call& call) const
    {
        const auto merit = [&](const Slot* slot) {
            return std::tuple(std::max(slot->end, call.start), slot->thread == call.lane, slot->launched);
        };
        const Slot* best = nullptr;
        for (const LaneIndex stream : m_schedule.streams) {
            const Slot* last = m_schedule.lastLaunched(stream, call.start + 1);
            if (last && last->end <= call.end() + slack && (!best || merit(last) > merit(best)))
                best = last;
        }
        return best;
    }

    /// Whether the device had work when the call began, and none when it returned.
    bool drained(const Call& call) const
    {
        return endedDuring(call) && std::ranges::all_of(m_schedule.streams, [&](LaneIndex stream) {
                   const Slot* last = m_schedule.lastLaunched(stream, call.start);
                   return !last || last->end <= call.end() + slack;
               });
    }

    std::ptrdiff_t pendingAt(Nanos time) const
    {
        std::ptrdiff_t pending = 0;
        for (const LaneIndex lane : m_schedule.streams) {
            const DeviceSchedule::Stream& stream = m_schedule.byLane[lane];
            pending += std::ranges::lower_bound(stream, time, {}, &Slot::launched) -
                       std::ranges::lower_bound(stream, time, {}, &Slot::start);
        }
        return pending;
    }

    const Repaired& m_state;
    const Trace& m_trace;
    const DeviceSchedule& m_schedule;
    std::unordered_map<Index, const Slot*> m_copyOf; ///< By call: the copies that hold up their callers.
};

} // namespace

bool mayWait(const Call& call, const Names& names)
{
    const CallRole role = names.traits(call.name).role;
    return call.start != noTime &&
           (call.duration > longCall || (role != CallRole::Other && role != CallRole::KernelLaunch));
}

std::vector<std::vector<HostWait>> findHostWaits(const Repaired& state, const DeviceSchedule& schedule)
{
    const Trace& trace = state.trace;
    const HostWaitFinder finder(state, schedule);
    std::vector<std::vector<HostWait>> byLane(trace.lanes.size());
    for (Index call = 0; call < trace.calls.size(); ++call) {
        if (!mayWait(trace.calls[call], trace.names))
            continue;
        if (HostWait wait = finder.waitIn(call); !wait.awaited.empty())
            byLane[trace.calls[call].lane].push_back(std::move(wait));
    }
    for (std::vector<HostWait>& waits : byLane) {
        std::ranges::stable_sort(waits, {}, [](const HostWait& wait) { return std::pair(wait.begin, -wait.end); });
        // A driver call inside a runtime call waits for the same thing.
        Nanos busyUntil = noTime;
        std::erase_if(waits, [&](const HostWait& wait) {
            const bool nested = wait.begin < busyUntil;
            busyUntil = nested ? busyUntil : wait.end;
            return nested;
        });
    }
    return byLane;
}

} // namespace tracemend
