#include "core/graph/rules/ThreadHandOffs.h"

#include "core/base/Text.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {

bool isWoken(const ThreadActivity& thread, Nanos time, bool called)
{
    const bool wasAsleep = !thread.isMain && (!thread.started || time - thread.idleSince >= thresholds::asleep);
    return !thread.inOperator && (called || wasAsleep);
}

bool canWake(const ThreadActivity& thread)
{
    return thread.started && !thread.serves;
}

bool mayHaveWaited(const ThreadActivity& thread, Nanos time, bool woken)
{
    const Nanos idle = time - thread.idleSince;
    return thread.mayBeWaiting && idle > 0 && (woken || idle >= thresholds::noticeableIdle);
}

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

bool waitedForCollective(const ThreadActivity& thread, Nanos end, Nanos time, bool knowsTensors)
{
    const Nanos idle = time - thread.idleSince;
    const Nanos wakeUp = std::max(thresholds::threadWakeUp, idle / thresholds::threadWakeUpShare);
    const bool looksBlocked = time - end <= wakeUp && (!knowsTensors || idle >= thresholds::blockedOnHost);
    return end > thread.idleSince && end <= time && (thread.inWaitingOperator || looksBlocked);
}

bool neverWaits(const Op& op, NameTraits traits, bool isLeaf)
{
    // A name with no namespace is a function of the user's, which may wait between the operators that it calls.
    return traits.aten || traits.gloo || (op.works() && !traits.waits && (isLeaf || traits.qualified));
}

bool needsFinishedTransfers(const ThreadActivity& thread, const Names& names, NameId next)
{
    // DDP overlaps its all-reduces with the backward pass, and first needs them when it copies the buckets back.
    const bool inBackward = thread.inBackward || names.traits(next).backward;
    return !inBackward || contains(names[next], "copy_bucket_to_grad");
}

} // namespace tracemend
