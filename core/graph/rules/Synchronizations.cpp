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
        if (rule.couldAwait(call, last) && (!best || merit(last) > merit(best)))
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
            if (awaited.back() && !rule.couldAwait(*call, awaited.back()))
                busy.insert(stream);
        }
        rule.addHostWait(*call, awaited, EdgeOrigin::Recorded);
    }
}

/// What a stream held at a time, if a call can have waited for all of it.
std::optional<std::vector<const Slot*>> drainedBy(const Rule& rule, const Call& call, const Slot* inStream, Nanos time)
{
    if (!inStream)
        return std::nullopt;
    const TrackIndex stream = rule.streamOf(inStream);
    if (!rule.couldAwait(call, rule.schedule.lastLaunched(stream, time + 1)))
        return std::nullopt;
    return rule.streamsWaitFor.heldBy(stream, time);
}

/// The op that ended just before a long call returned, if none of `awaited` did. Else null.
const Slot* findLateCause(Rule& rule, const Call& call, const std::vector<const Slot*>& awaited)
{
    const Nanos nearTheEnd = call.end() - std::max(thresholds::longCall, call.duration / thresholds::streamWakeUpShare);
    const auto explains = [&](const Slot* slot) { return rule.couldAwait(call, slot) && slot->end > nearTheEnd; };
    if (nearTheEnd <= call.start || std::ranges::any_of(awaited, explains))
        return nullptr;
    const Slot* late = rule.endedDuring(call);
    return explains(late) ? rule.unlessRefuted(late, call.end()) : nullptr;
}

void addSynchronize(Rule& rule, const Call& call, std::vector<const Slot*> awaited, bool recorded)
{
    const Slot* late = findLateCause(rule, call, awaited);
    awaited.push_back(late);
    rule.addHostWait(call, awaited, recorded && !late ? EdgeOrigin::Recorded : EdgeOrigin::Inferred);
}

/// With no record, it is the thread's current stream if that had drained.
void addStreamSynchronize(Rule& rule, const Call& call, const Sync* sync)
{
    if (sync && sync->stream != none)
        return addSynchronize(rule, call, rule.streamsWaitFor.heldBy(sync->stream, call.start), true);
    const auto current = drainedBy(rule, call, rule.current.lastComputeOf(call.track, call.start), call.start);
    addSynchronize(rule, call,
                   current ? *current : std::vector{rule.unlessRefuted(lastOfDrainedStream(rule, call), call.end())},
                   false);
}

/// With no record, the event is known only if the thread has just recorded it. `record` is its last such call, or null.
void addEventSynchronize(Rule& rule, const Call& call, const Sync* sync, const Call* record)
{
    if (sync && sync->awaitedStream != none && sync->recordedAt != noTime)
        return addSynchronize(rule, call, rule.streamsWaitFor.heldBy(sync->awaitedStream, sync->recordedAt), true);
    const Slot* last = rule.current.lastComputeOf(call.track, call.start);
    const bool isFresh = record && last && last->launched <= record->start;
    const auto current =
        isFresh && rule.unlessRefuted(last, call.end()) ? drainedBy(rule, call, last, record->start) : std::nullopt;
    addSynchronize(rule, call, current.value_or(std::vector<const Slot*>()), false);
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
    ByTrack<std::vector<const Call*>> records(rule.trace.tracks.size());
    rule.forEachCall(CallRole::EventRecord, [&](CallIndex, const Call& call) { records[call.track].push_back(&call); });
    for (std::vector<const Call*>& ofThread : records)
        std::ranges::stable_sort(ofThread, {}, &Call::start);
    rule.forEachCall(CallRole::EventSync, [&](CallIndex index, const Call& call) {
        const auto later = std::ranges::lower_bound(records[call.track], call.start, {}, &Call::start);
        addEventSynchronize(rule, call, rule.trace.syncOf(index),
                            later == records[call.track].begin() ? nullptr : *std::prev(later));
    });
}

} // namespace tracemend
