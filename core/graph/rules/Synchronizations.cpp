#include "core/graph/rules/Rule.h"

#include <set>
#include <utility>

namespace tracemend {
namespace {

/// Of the streams that were empty when the call returned: the one that it waited for, else the one used last.
const Slot* lastOfDrainedStream(const Rule& rule, const Call& call)
{
    const auto merit = [&](const Slot* slot) {
        return std::tuple(std::max(slot->end, call.start), slot->thread == call.track, slot->launched);
    };
    const Slot* best = nullptr;
    for (const Slot* last : rule.lastOfEachStream(call)) {
        if (Rule::couldAwait(call, last) && (!best || merit(last) > merit(best)))
            best = last;
    }
    return best;
}

/// A thread that has waited for a stream need not wait for it again until the stream gets more work. Leaving such
/// streams out keeps the number of edges in step with the number of ops.
void addDeviceSynchronizes(Rule& rule, std::vector<const Call*> calls)
{
    if (calls.empty())
        return;
    std::ranges::stable_sort(calls, {}, &Call::start);
    std::set<TrackIndex> busy(rule.schedule.streams.begin(), rule.schedule.streams.end());
    const std::vector<const Slot*>& launches = rule.schedule.byLaunch;
    auto next = std::ranges::upper_bound(launches, calls[0]->start, {}, &Slot::launched);
    for (const Call* call : calls) {
        for (; next != launches.end() && (*next)->launched <= call->start; ++next)
            busy.insert(rule.streamOf(*next));
        std::vector<const Slot*> awaited;
        for (const TrackIndex stream : std::exchange(busy, {})) {
            awaited.push_back(rule.schedule.lastLaunched(stream, call->start + 1));
            if (awaited.back() && !Rule::couldAwait(*call, awaited.back()))
                busy.insert(stream);
        }
        rule.addHostWait(*call, awaited, EdgeOrigin::Recorded);
    }
}

void addStreamSynchronize(Rule& rule, const Call& call, const Sync* sync)
{
    const bool recorded = sync && sync->stream != none;
    const Slot* last =
        recorded ? rule.schedule.lastLaunched(sync->stream, call.start + 1) : lastOfDrainedStream(rule, call);

    // A stream that waited for another is done only when that one is, even with no op of its own to show it.
    const Nanos nearTheEnd = call.end() - thresholds::longCall;
    const bool unexplained = nearTheEnd > call.start && (!Rule::couldAwait(call, last) || last->end < nearTheEnd);
    const Slot* late = unexplained ? rule.endedDuring(call) : nullptr;
    if (late && late->end > nearTheEnd)
        rule.addHostWait(call, {last, late}, EdgeOrigin::Inferred);
    else
        rule.addHostWait(call, {last}, recorded ? EdgeOrigin::Recorded : EdgeOrigin::Inferred);
}

void addEventSynchronize(Rule& rule, const Call& call, const Sync* sync)
{
    if (sync && sync->awaitedStream != none && sync->recordedAt != noTime) {
        const Slot* recorded = rule.schedule.lastLaunched(sync->awaitedStream, sync->recordedAt + 1);
        rule.addHostWait(call, {recorded}, EdgeOrigin::Recorded);
    } else {
        rule.addHostWait(call, {rule.endedDuring(call)}, EdgeOrigin::Inferred);
    }
}

} // namespace

// What a thread does after a synchronize follows the last op of the device, the stream or the event:
//
//   thread    [launch][--synchronize--][next]
//   stream 7          [-----gemm-----]/
void findSynchronizations(Rule& rule)
{
    ByTrack<std::vector<const Call*>> deviceSyncs(rule.trace.tracks.size());
    rule.forEachCall(CallRole::DeviceSync,
                     [&](CallIndex, const Call& call) { deviceSyncs[call.track].push_back(&call); });
    for (std::vector<const Call*>& ofThread : deviceSyncs)
        addDeviceSynchronizes(rule, std::move(ofThread));
    rule.forEachCall(CallRole::StreamSync, [&](CallIndex index, const Call& call) {
        addStreamSynchronize(rule, call, rule.trace.syncOf(index));
    });
    rule.forEachCall(CallRole::EventSync, [&](CallIndex index, const Call& call) {
        addEventSynchronize(rule, call, rule.trace.syncOf(index));
    });
}

} // namespace tracemend
