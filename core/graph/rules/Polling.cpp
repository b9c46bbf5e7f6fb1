#include "core/graph/rules/IdleInterval.h"
#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

/// An idle interval of a thread in which an op that it launched ends.
struct Candidate {
    const Slot* slot = nullptr;
    Nanos begin = noTime;
    Nanos end = maxTime;

    /// A moment at which the thread is still idle, even if it moves on a little before the op ends.
    Nanos probe() const { return slot->end - thresholds::pollingWakeUp; }
    bool isLong() const { return begin != noTime && slot->end - begin >= thresholds::longIdle; }
    /// A thread that goes idle straight from the launch may be reading a flag that the op sets before it ends. After
    /// other
    /// work, the end must fit so closely that chance does not explain it.
    bool isPolling(Nanos launchEnd) const
    {
        if (!isLong() || slot->launched > begin || end - slot->end > thresholds::pollingWakeUp)
            return false;
        return begin <= launchEnd ||
               (end >= slot->end && end - slot->end <= (end - begin) / thresholds::streamWakeUpShare);
    }
};

void addCandidate(const Rule& rule, const Slot& slot, std::vector<Candidate>& candidates)
{
    const OpRows& ops = rule.state.ops;
    const IdleInterval idle = idleIntervalAt(ops, rule.calls.byTrack[slot.thread], Candidate{&slot}.probe());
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
        auto later = std::ranges::lower_bound(ofThread, call.start, {}, &Candidate::probe);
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
            const bool drainsStream = &slot == &stream.back() || (&slot + 1)->launched >= Candidate{&slot}.probe();
            if (drainsStream && slot.thread != none && slot.end != maxTime &&
                slot.end - slot.launched >= thresholds::longIdle)
                addCandidate(rule, slot, candidates[slot.thread]);
        }
    }
    if (std::ranges::all_of(candidates, &std::vector<Candidate>::empty))
        return;

    for (std::vector<Candidate>& ofThread : candidates)
        std::ranges::stable_sort(ofThread, {}, &Candidate::probe);
    narrowByCalls(rule, candidates);
    for (const std::vector<Candidate>& ofThread : candidates) {
        for (const Candidate& candidate : ofThread) {
            const CallIndex launch = rule.trace.launch(candidate.slot->op).call;
            const Nanos launchEnd = launch == none ? candidate.slot->launched : rule.trace.calls[launch].end();
            if (candidate.isPolling(launchEnd) && rule.unlessRefuted(candidate.slot, candidate.end))
                rule.ofThreads.push_back(
                    {candidate.slot->thread, candidate.begin, candidate.end, {candidate.slot->op}});
        }
    }
}

} // namespace tracemend
