#include "core/graph/rules/WaitCalls.h"

#include "core/graph/rules/Thresholds.h"

#include <unordered_map>
#include <utility>

namespace tracemend {
namespace {

/// The timed calls that record an event or wait for one, in order of time.
std::vector<CallIndex> listEventCalls(const Trace& trace)
{
    std::vector<CallIndex> calls;
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        const Call& call = trace.calls[index];
        const CallRole role = trace.names.traits(call.name).role;
        if ((role == CallRole::StreamWaitEvent || role == CallRole::EventRecord) && call.start != noTime)
            calls.push_back(index);
    }
    std::ranges::stable_sort(calls, {}, [&](CallIndex call) { return trace.calls[call].start; });
    return calls;
}

/// Gives each wait the launches before and after it on its thread.
void findNeighbours(const DeviceSchedule& schedule, std::vector<WaitCall>& waits)
{
    ByTrack<const DeviceSchedule::Slot*> latest(schedule.byTrack.size());
    auto next = schedule.byLaunch.begin();
    for (WaitCall& wait : waits) {
        for (; next != schedule.byLaunch.end() && (*next)->launched <= wait.call->start; ++next) {
            if ((*next)->thread != none)
                latest[(*next)->thread] = *next;
        }
        wait.before = latest[wait.call->track];
    }

    std::ranges::fill(latest, nullptr);
    auto previous = schedule.byLaunch.rbegin();
    for (auto wait = waits.rbegin(); wait != waits.rend(); ++wait) {
        for (; previous != schedule.byLaunch.rend() && (*previous)->launched > wait->call->start; ++previous) {
            if ((*previous)->thread != none)
                latest[(*previous)->thread] = *previous;
        }
        wait->after = latest[wait->call->track];
    }
}

WaitPurpose purposeOf(const Repaired& state, const WaitCall& wait)
{
    const OpIndex op = wait.call->op;
    if (op == none)
        return WaitPurpose::Unknown;
    if (wait.collective != none)
        return WaitPurpose::ForCollective;
    const NameTraits traits = state.traits(op);
    if (traits.commAnnotation)
        return WaitPurpose::OfLibrary;
    if (!traits.commRecord)
        return traits.commCall ? WaitPurpose::BeforeLaunch : WaitPurpose::Unknown;

    // Old records have no name. One that is neither part of a call nor around a launch is a `wait`.
    const Op& record = state.ops[op];
    const auto isInside = [&](const DeviceSchedule::Slot* slot) {
        return slot && slot->launched >= record.start && slot->launched <= record.end();
    };
    const bool isOfCall = record.parent != none && state.traits(record.parent).commCall;
    return isOfCall || isInside(wait.before) || isInside(wait.after) ? WaitPurpose::BeforeLaunch
                                                                     : WaitPurpose::ForCollective;
}

/// Kineto writes no event for a stream that runs nothing. So what such a stream passes on is told by the last wait
/// with no event before its record call.
void findRelays(const DeviceSchedule& schedule, std::vector<WaitCall>& waits)
{
    std::vector<Index> bare;
    std::set<TrackIndex> seenToWait;
    for (Index at = 0; at < waits.size(); ++at) {
        WaitCall& wait = waits[at];
        if (wait.purpose == WaitPurpose::OfLibrary)
            continue;
        if (!wait.sync) {
            bare.push_back(at);
            continue;
        }
        seenToWait.insert(wait.sync->stream);
        const TrackIndex awaited = wait.sync->awaitedStream;
        if (!schedule.byTrack[awaited].empty() || seenToWait.contains(awaited) || wait.sync->recordedAt == noTime)
            continue;
        const auto later = std::ranges::upper_bound(bare, wait.sync->recordedAt, {},
                                                    [&](Index each) { return waits[each].call->start; });
        if (later != bare.begin()) {
            wait.relay = *std::prev(later);
            waits[wait.relay].isRelay = true;
        }
    }
}

} // namespace

WaitCalls explainWaitCalls(const Repaired& state, const DeviceSchedule& schedule)
{
    const Trace& trace = state.trace;
    WaitCalls waits;
    if (schedule.streams.size() < 2)
        return waits;

    const std::unordered_map<OpIndex, OpIndex> awaited(trace.awaited.begin(), trace.awaited.end());
    ByTrack<const Call*> lastRecord(trace.tracks.size());
    for (const CallIndex index : listEventCalls(trace)) {
        const Call& call = trace.calls[index];
        if (trace.names.traits(call.name).role == CallRole::EventRecord) {
            lastRecord[call.track] = &call;
            continue;
        }
        WaitCall& wait = waits.list.emplace_back(WaitCall{&call});
        if (const Sync* sync = trace.syncOf(index); sync && sync->stream != none && sync->awaitedStream != none)
            wait.sync = sync;
        if (const auto named = awaited.find(call.op); named != awaited.end() && named->second >= trace.deviceBegin)
            wait.collective = named->second;
        const Call* record = std::exchange(lastRecord[call.track], nullptr);
        wait.followsRecord = record && call.start - record->end() <= thresholds::recordThenWait;
        wait.recordedAt = record ? record->start : noTime;
        waits.anyRecorded |= wait.sync != nullptr;
    }
    findNeighbours(schedule, waits.list);
    for (WaitCall& wait : waits.list) {
        wait.followsRecord &= wait.before && wait.before->launched <= wait.recordedAt;
        wait.purpose = purposeOf(state, wait);
    }
    findRelays(schedule, waits.list);
    return waits;
}

} // namespace tracemend
