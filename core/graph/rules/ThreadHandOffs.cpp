#include "core/graph/rules/ThreadHandOffs.h"

#include "core/graph/builder/ThreadChain.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

/// Whether another thread must have woken one that moves on at `time`. `called` says that it begins a Gloo operator.
bool isWoken(const ThreadActivity& thread, Nanos time, bool called)
{
    const bool wasAsleep = !thread.isMain && (!thread.started || time - thread.idleSince >= thresholds::asleep);
    return !thread.inOperator && (called || wasAsleep);
}

/// The thread that ran last among those that do not merely work for others.
ThreadChain* wakerOf(Threads& threads, const ThreadChain& chain)
{
    for (const Index number : threads.build.state.active) {
        const ThreadActivity other = threads.chains[number].activity();
        if (number != chain.number() && other.started && !other.serves)
            return &threads.chains[number];
    }
    return threads.main;
}

/// Whether a thread's idle time until `time` is worth looking into.
bool mayHaveWaited(const ThreadActivity& thread, Nanos time, bool woken)
{
    const Nanos idle = time - thread.idleSince;
    return thread.mayBeWaiting && idle > 0 && (woken || idle >= thresholds::noticeableIdle);
}

/// Whether a thread, idle until `time`, was waiting for a Gloo collective that ended at `end`.
bool waitedForCollective(const ThreadActivity& thread, Nanos end, Nanos time, bool knowsTensors)
{
    const Nanos idle = time - thread.idleSince;
    const Nanos wakeUp = std::max(thresholds::threadWakeUp, idle / thresholds::threadWakeUpShare);
    const bool looksBlocked = time - end <= wakeUp && (!knowsTensors || idle >= thresholds::blockedOnHost);
    return end > thread.idleSince && end <= time && (thread.inWaitingOperator || looksBlocked);
}

/// Whether a thread, idle until `time`, was waiting for another to finish.
bool waitedFor(const ThreadActivity& thread, const ThreadActivity& other, Nanos time, bool knowsTensors)
{
    // The autograd engine wakes its caller just before its last task is recorded as ended.
    const bool endingBackward = other.serves && other.inBackward && !thread.serves;
    const bool finished = other.started && (!other.inOperator || endingBackward);
    const bool meanwhile = other.idleSince > thread.idleSince && other.idleSince <= time;
    if (!finished || !meanwhile)
        return false;
    if (other.runsCollectives)
        return waitedForCollective(thread, other.idleSince, time, knowsTensors);
    const Nanos workedMeanwhile = other.idleSince - std::max(thread.idleSince, other.busySince);
    return other.serves || workedMeanwhile > (time - thread.idleSince) / 2;
}

} // namespace

void findHandOff(Threads& threads, ThreadChain& chain, Nanos time, ThreadChain* caller)
{
    const InputTraits& traits = threads.build.trace.traits;
    const ThreadActivity activity = chain.activity();
    const bool woken = isWoken(activity, time, caller != nullptr);
    if (!traits.timesAreOwn || !mayHaveWaited(activity, time, woken))
        return;

    std::vector<std::pair<NodeIndex, Nanos>> sources;
    if (woken) {
        ThreadChain* waker = caller ? caller : wakerOf(threads, chain);
        if (waker != &chain && waker->activity().started)
            sources.push_back(waker->handOver(time, true));
        chain.wake(time);
    }
    for (const Index number : threads.build.state.active) {
        ThreadChain& other = threads.chains[number];
        if (!caller && &other != &chain && waitedFor(activity, other.activity(), time, traits.knowsTensors))
            sources.push_back(other.handOver(time, false));
    }
    // A worker may be busy with its next collective by now.
    for (const ThreadState::Transfer& transfer : chain.unawaited()) {
        const bool isDue = transfer.blocksCaller && transfer.end > activity.idleSince;
        if (isDue || waitedForCollective(activity, transfer.end, time, traits.knowsTensors))
            sources.emplace_back(transfer.node, transfer.end);
    }
    std::erase_if(sources, [&](const auto& source) { return source.first == none || source.second > time; });
    if (sources.empty())
        return;
    chain.block(std::ranges::max(sources, {}, &std::pair<NodeIndex, Nanos>::second).second);
    for (const auto& source : sources)
        chain.await({source.first, EdgeKind::HandOff, EdgeOrigin::Inferred});
}

bool neverWaits(const Op& op, NameTraits traits, bool isLeaf)
{
    // A name with no namespace is a function of the user's, which may wait between the operators that it calls.
    return traits.aten || traits.gloo || (op.works() && !traits.waits && (isLeaf || traits.qualified));
}

} // namespace tracemend
