#include "core/graph/StateChanges.h"

namespace tracemend {
namespace {

/// An op less the flags that only the scope, the checks and the export read. Those are never taken over.
Op withoutLabels(Op op)
{
    op.dropped = false;
    op.edited = false;
    op.estimated = false;
    op.badTime = false;
    return op;
}

Op withoutTime(Op op)
{
    op.start = noTime;
    op.duration = 0;
    return op;
}

} // namespace

StateChanges compareStates(const Repaired& before, const Repaired& after)
{
    StateChanges changed;
    after.ops.forEachDifference(before.ops, [&](OpIndex index) {
        const Op then = withoutLabels(before.ops[index]);
        const Op now = withoutLabels(after.ops[index]);
        if (index >= after.trace.deviceBegin) {
            changed.deviceOps |= then != now;
        } else {
            changed.hostTree |= withoutTime(then) != withoutTime(now);
            changed.hostTimes |= then.start != now.start || then.duration != now.duration;
        }
    });
    changed.communication = before.comms != after.comms;
    changed.annotation = before.trim.annotation != after.trim.annotation;
    return changed;
}

} // namespace tracemend
