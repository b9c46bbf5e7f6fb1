#include "core/graph/rules/Rule.h"

#include "core/graph/rules/IdleInterval.h"

namespace tracemend {
namespace {

void addWaitForGloo(Rule& rule, OpIndex writer, OpIndex reader)
{
    const Op& from = rule.state.ops[writer];
    const Op& to = rule.state.ops[reader];
    if (!from.timed() || !to.timed() || from.track == to.track || to.start <= from.start)
        return;
    rule.ofOperators.push_back({writer, reader, EdgeKind::Tensor, EdgeOrigin::Program});
    // A worker wakes the caller before it ends its event, and may lose the processor in between.
    const Nanos end = std::min(from.end(), to.start);
    if (end < from.end())
        rule.earlierEnds.emplace_back(writer, end);
    // Gloo copies a result into place with operators of its own, whose nodes come after the collective's.
    const OpIndex lastInside = idleIntervalAt(rule.state.ops, rule.calls.byTrack[from.track], end).previous;
    if (lastInside != none && lastInside != writer && rule.state.ops[lastInside].end() <= to.start)
        rule.ofOperators.push_back({lastInside, reader, EdgeKind::HandOff, EdgeOrigin::Program});
}

} // namespace

// What reads a tensor follows what wrote it, whether or not it had to wait in this run:
//
//   stream 20  [all-reduce of x]
//   stream  7  [gemm of y ...........][add of x]
void findTensorWaits(Rule& rule)
{
    for (const auto& [writer, reader] : rule.trace.tensorFlows) {
        const Op& from = rule.state.ops[writer];
        const Op& to = rule.state.ops[reader];
        if (!from.onDevice() && !to.onDevice())
            addWaitForGloo(rule, writer, reader);
        else if (from.onDevice() && to.onDevice() && from.parent != none)
            rule.addStreamWait(rule.schedule.slot(writer), rule.schedule.slot(reader), EdgeOrigin::Program,
                               EdgeKind::Tensor);
    }
}

} // namespace tracemend
