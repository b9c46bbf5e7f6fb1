#include "core/diagnose/Census.h"

#include "core/graph/Scope.h"

namespace tracemend {
namespace {

/// Clocks in sound traces disagree by less than this.
constexpr Nanos tolerableSkew = 5 * microsecond;

void sortHostOp(Census& into, const Trace& trace, OpIndex index, const Op& op)
{
    if (isOperator(op)) {
        ++into.hostOps;
        into.linkedHostOps += op.timed() ? 1 : 0;
        into.linkedAnnotations += op.timed() && op.annotation ? 1 : 0;
    }
    const bool expectsTime = trace.kind == TraceKind::Pair || trace.kind == TraceKind::Linked;
    if (op.foreign)
        into.foreign.push_back(index);
    else if (op.shadowed)
        return;
    else if (op.kind == OpKind::Placeholder && trace.kind != TraceKind::Et)
        into.placeholders.push_back(index);
    else if (op.kind == OpKind::EventOnly && !op.annotation && op.outside)
        ++into.outsideEvents;
    else if (op.kind == OpKind::EventOnly && !op.annotation)
        into.unrecorded.push_back(index);
    else if (op.kind == OpKind::Operator && op.outside)
        into.outsideHost.push_back(index);
    else if (op.kind == OpKind::Operator && expectsTime && !op.timed() && !op.enclosing && !op.badTime)
        into.unmatched.push_back(index);
}

void sortDeviceOp(Census& into, const Trace& trace, OpIndex index, const Op& op)
{
    const bool linked = op.parent != none || trace.kind == TraceKind::Et;
    ++into.deviceOps;
    into.linkedDeviceOps += linked ? 1 : 0;
    if (op.outside)
        ++into.outsideDeviceOps;
    else if (!linked && !op.shadowed)
        into.unlinked.push_back(index);
    else if (op.evidence == Evidence::Flow || op.evidence == Evidence::ExternalId)
        into.looselyLinked.push_back(index);
    const Index call = trace.launch(index).call;
    if (call != none && op.timed() && !op.estimated && op.start + tolerableSkew < trace.calls[call].start)
        into.earlyStarts.push_back(index);
}

void sortOp(Census& into, const Trace& trace, OpIndex index, const Op& op)
{
    if (op.dropped)
        return;
    (op.onDevice() ? sortDeviceOp : sortHostOp)(into, trace, index, op);
    if (op.badTime && !op.outside && !op.shadowed)
        into.badTime.push_back(index);
    if (op.noArgs)
        into.noArgs.push_back(index);
}

} // namespace

Census takeCensus(const Repaired& state)
{
    Census census;
    for (OpIndex index = 0; index < state.ops.size(); ++index)
        sortOp(census, state.trace, index, state.ops[index]);
    return census;
}

Census updateCensus(const Repaired& state, const Repaired& earlierState, const Census& earlier)
{
    Census gone;
    Census census;
    state.ops.forEachDifference(earlierState.ops, [&](OpIndex index) {
        sortOp(gone, state.trace, index, earlierState.ops[index]);
        sortOp(census, state.trace, index, state.ops[index]);
    });
    for (const auto member :
         {&Census::foreign, &Census::placeholders, &Census::unmatched, &Census::unrecorded, &Census::badTime,
          &Census::noArgs, &Census::outsideHost, &Census::unlinked, &Census::looselyLinked, &Census::earlyStarts}) {
        std::vector<OpIndex>& list = census.*member;
        const std::ptrdiff_t added = std::ssize(list);
        std::ranges::set_difference(earlier.*member, gone.*member, std::back_inserter(list));
        std::ranges::inplace_merge(list, list.begin() + added);
    }
    for (const auto count :
         {&Census::outsideEvents, &Census::outsideDeviceOps, &Census::hostOps, &Census::linkedHostOps,
          &Census::linkedAnnotations, &Census::deviceOps, &Census::linkedDeviceOps})
        census.*count += earlier.*count - gone.*count;
    return census;
}

} // namespace tracemend
