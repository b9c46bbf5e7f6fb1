#include "core/graph/rules/Rule.h"

#include "core/graph/rules/IdleInterval.h"

namespace tracemend {

// The event of a Gloo send or receive lasts until `wait` returns. If that did not block, the transfer had ended at
// some unknown time before, and the rest of the event is only its caller's other work:
//
//   thread  [isend][mm ..........] wait [add]
//   event      [gloo:send ..............]        "add" follows the send, which ends with "isend"
void findOverlappedTransfers(Rule& rule)
{
    const OpRows& ops = rule.state.ops;
    for (const Comm& comm : rule.state.comms) {
        const Op& transfer = ops[comm.op];
        if (!rule.state.traits(comm.op).glooTransfer || !transfer.timed() || transfer.parent == none)
            continue;
        const Op& call = ops[transfer.parent];
        if (!call.timed() || call.track == none || call.track == transfer.track)
            continue;
        const IdleInterval idle = idleIntervalAt(ops, rule.calls.byTrack[call.track], transfer.end());
        const bool didOtherWork = idle.begin != noTime && idle.begin - call.end() >= thresholds::blockedOnHost;
        if (!didOtherWork || transfer.end() - idle.begin >= thresholds::blockedOnHost)
            continue;
        rule.earlierEnds.emplace_back(comm.op, std::clamp(call.end(), transfer.start, transfer.end()));
        if (idle.next != none)
            rule.ofOperators.push_back({comm.op, idle.next, EdgeKind::HandOff, EdgeOrigin::Program});
    }
}

} // namespace tracemend
