#include "core/graph/rules/Waits.h"

#include "core/base/Parallel.h"
#include "core/graph/rules/Rule.h"

namespace tracemend {

// Each rule has a file of its own in this folder.
using RuleFunction = void(Rule&);
RuleFunction findRecordedStreamWaits, findTensorWaits, findGraphBranches, findWaitsBeforeCollectives,
    findWaitsAfterCollectives, findForks, findStreamWaitsByTiming, findSynchronizations, findBlockingFrees,
    findBlockingCopies, findFullQueues, findPolling, findOverlappedTransfers;

namespace {

// Best evidence first: where two find the same wait, the earlier one counts.
constexpr RuleFunction* streamRules[] = {findRecordedStreamWaits,    findTensorWaits,           findGraphBranches,
                                         findWaitsBeforeCollectives, findWaitsAfterCollectives, findForks,
                                         findStreamWaitsByTiming};
constexpr RuleFunction* hostRules[] = {findSynchronizations, findBlockingFrees, findBlockingCopies,
                                       findFullQueues,       findPolling,       findOverlappedTransfers};

void keepFirstOfEach(std::vector<Dependency>& waits)
{
    const auto ends = [](const Dependency& wait) { return std::pair(wait.to, wait.from); };
    std::ranges::stable_sort(waits, {}, ends);
    const auto isRepeat = [&](const Dependency& a, const Dependency& b) { return ends(a) == ends(b); };
    waits.erase(std::unique(waits.begin(), waits.end(), isRepeat), waits.end());
}

/// A driver call inside a runtime call waits for the same thing.
void keepOutermost(std::vector<HostWait>& waits)
{
    std::ranges::stable_sort(waits, {}, [](const HostWait& wait) { return std::pair(wait.begin, -wait.end); });
    Nanos busyUntil = noTime;
    std::erase_if(waits, [&](const HostWait& wait) {
        if (wait.begin < busyUntil)
            return true;
        busyUntil = wait.end;
        return false;
    });
}

} // namespace

Waits findWaits(const Repaired& state, const CallOrder& calls, const DeviceSchedule& schedule,
                const Iterations& iterations, const Progress& progress)
{
    const WaitCalls waitCalls = explainWaitCalls(state, schedule);
    const CurrentStreams current(state, schedule);
    const Repeats repeats(state, schedule, iterations);
    PendingWaits pending(state.ops, schedule);
    std::vector<Rule> rules(std::size(streamRules) + std::size(hostRules),
                            Rule{state, calls, schedule, iterations, waitCalls, current, repeats, pending});
    const auto run = [&](std::span<RuleFunction* const> functions, std::size_t first) {
        parallelFor(functions.size(), [&](std::size_t at) {
            progress.check();
            functions[at](rules[first + at]);
        });
    };
    run(streamRules, 0);
    std::vector<PendingWaits::Entry> entries;
    for (const Rule& rule : rules)
        entries.insert(entries.end(), rule.pending.begin(), rule.pending.end());
    std::ranges::stable_sort(entries, {}, &PendingWaits::Entry::time);
    for (const PendingWaits::Entry& entry : entries)
        pending.add(entry);
    run(hostRules, std::size(streamRules));

    Waits waits;
    waits.ofThreads.resize(state.trace.tracks.size());
    for (Rule& rule : rules) {
        waits.ofDeviceOps.insert(waits.ofDeviceOps.end(), rule.ofDeviceOps.begin(), rule.ofDeviceOps.end());
        waits.ofOperators.insert(waits.ofOperators.end(), rule.ofOperators.begin(), rule.ofOperators.end());
        std::ranges::copy(rule.earlierEnds, std::back_inserter(waits.earlierEnds));
        for (HostWait& wait : rule.ofThreads)
            waits.ofThreads[wait.thread].push_back(std::move(wait));
    }
    keepFirstOfEach(waits.ofDeviceOps);
    keepFirstOfEach(waits.ofOperators);
    std::ranges::sort(waits.earlierEnds);
    std::ranges::for_each(waits.ofThreads, keepOutermost);
    return waits;
}

bool mayWait(const Call& call, const Names& names)
{
    const CallRole role = names.traits(call.name).role;
    const bool waitsByItsRole = role != CallRole::Other && role != CallRole::KernelLaunch;
    return call.start != noTime && (waitsByItsRole || call.duration > thresholds::longCall);
}

} // namespace tracemend
