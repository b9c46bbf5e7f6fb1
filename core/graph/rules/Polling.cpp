#include "core/graph/rules/IdleInterval.h"
#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

/// An idle interval of a thread in which an op that it launched ends.
struct Candidate {
    const Slot* slot = nullptr;
    Nanos begin = noTime;
    Nanos end = maxTime;

    bool isLong() const { return begin != noTime && slot->end - begin >= thresholds::longIdle; }
    bool isPolling() const
    {
        return isLong() && slot->launched <= begin && end - slot->end <= thresholds::pollingWakeUp;
    }
};

void addCandidate(const Rule& rule, const Slot& slot, std::vector<Candidate>& candidates)
{
    const OpRows& ops = rule.state.ops;
    const IdleInterval idle = idleIntervalAt(ops, rule.calls.byTrack[slot.thread], slot.end);
    const OpIndex around = idle.around;
    const bool isWorking =
        around != none && around != ops[slot.op].parent && ops[around].works() && !rule.state.traits(around).waits;
    if (const Candidate candidate{&slot, idle.begin, idle.end}; candidate.isLong() && !isWorking)
        candidates.push_back(candidate);
}

/// Launches and waits end an idle interval too. Queries, which are the polling itself, do not.
void narrowByCalls(const Rule& rule, ByTrack<std::vector<Candidate>>& candidates)
{
    for (CallIndex index{0}; index < rule.trace.calls.size(); ++index) {
        const Call& call = rule.trace.calls[index];
        const bool counts = call.start != noTime && (call.hasWork || rule.roleOf(call) != CallRole::Other);
        if (!counts)
            continue;
        std::vector<Candidate>& ofThread = candidates[call.track];
        auto later =
            std::ranges::lower_bound(ofThread, call.start, {}, [](const Candidate& each) { return each.slot->end; });
        if (later != ofThread.begin())
            std::prev(later)->end = std::min(std::prev(later)->end, call.start);
        if (later != ofThread.end())
            later->begin = std::max(later->begin, call.end());
    }
    // A call before one candidate's end is before all later ones too.
    for (std::vector<Candidate>& ofThread : candidates) {
        for (std::size_t at = 1; at < ofThread.size(); ++at)
            ofThread[at].begin = std::max(ofThread[at].begin, ofThread[at - 1].begin);
    }
}

} // namespace

// A thread that is idle for long, and moves on just when the last of its work ends, has polled for it:
//
//   thread    [launch] . . . . . . [next]
//   stream 7          [----gemm---]/
void findPolling(Rule& rule)
{
    ByTrack<std::vector<Candidate>> candidates(rule.trace.tracks.size());
    for (const TrackIndex track : rule.schedule.streams) {
        const DeviceSchedule::Stream& stream = rule.schedule.byTrack[track];
        for (const Slot& slot : stream) {
            const bool drainsStream = &slot == &stream.back() || (&slot + 1)->launched >= slot.end;
            if (drainsStream && slot.thread != none && slot.end != maxTime &&
                slot.end - slot.launched >= thresholds::longIdle)
                addCandidate(rule, slot, candidates[slot.thread]);
        }
    }
    if (std::ranges::all_of(candidates, &std::vector<Candidate>::empty))
        return;

    for (std::vector<Candidate>& ofThread : candidates)
        std::ranges::stable_sort(ofThread, {}, [](const Candidate& each) { return each.slot->end; });
    narrowByCalls(rule, candidates);
    for (const std::vector<Candidate>& ofThread : candidates) {
        for (const Candidate& candidate : ofThread) {
            if (candidate.isPolling())
                rule.ofThreads.push_back(
                    {candidate.slot->thread, candidate.begin, candidate.end, {candidate.slot->op}});
        }
    }
}

} // namespace tracemend
