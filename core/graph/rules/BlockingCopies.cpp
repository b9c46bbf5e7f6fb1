#include "core/graph/rules/Rule.h"

#include <map>

namespace tracemend {

// A blocking copy holds up its caller until it is done. A copy from pageable memory returns once it is staged, which
// takes a stream with nothing else to do; then the caller has waited for the op before the copy. Up to 64 KB are staged
// at once, whatever the stream is doing.
void findBlockingCopies(Rule& rule)
{
    // The schedule launches such a copy as its call begins, and every other op later.
    std::map<CallIndex, const Slot*> copies;
    for (const Slot* slot : rule.schedule.byLaunch) {
        const CallIndex index = rule.trace.launch(slot->op).call;
        if (index != none && !rule.state.ops[slot->op].staged && slot->launched <= rule.trace.calls[index].start &&
            slot->launched < slot->start)
            copies[index] = slot;
    }
    for (const auto& [index, copy] : copies) {
        const Call& call = rule.trace.calls[index];
        if (!mayWait(call, rule.trace.names) || rule.roleOf(call) == CallRole::KernelLaunch)
            continue;
        const Slot* before = rule.schedule.previous(copy, rule.streamOf(copy));
        if (rule.couldAwait(call, copy))
            rule.addHostWait(call, {copy}, EdgeOrigin::Inferred);
        else if (before)
            rule.addHostWait(call, {before}, EdgeOrigin::Inferred);
        else if (copy->start <= call.end())
            rule.ofThreads.push_back({call.track, call.start, call.end(), {copy->op}, EdgeOrigin::Inferred, true});
    }
}

} // namespace tracemend
