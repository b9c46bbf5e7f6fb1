#include "core/diagnose/OpCategories.h"

#include "core/graph/Scope.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

void sortHostOp(OpCategories& into, const Trace& trace, OpIndex index, const Op& op)
{
    if (isOperator(op)) {
        ++into.hostOps;
        into.linkedHostOps += op.timed() ? 1 : 0;
        into.linkedAnnotations += op.timed() && op.annotation ? 1 : 0;
    }
    if (op.foreign)
        into.foreign.push_back(index);
    else if (op.shadowed || op.context)
        return;
    else if (op.kind == OpKind::Placeholder && trace.traits.expectsParents)
        into.placeholders.push_back(index);
    else if (op.kind == OpKind::EventOnly && !op.annotation && op.outside)
        ++into.outsideEvents;
    else if (op.kind == OpKind::EventOnly && !op.annotation)
        into.unrecorded.push_back(index);
    else if (op.unrecorded && !op.unwound)
        into.takenFromEvents.push_back(index);
    else if (op.kind == OpKind::Operator && op.outside)
        into.outsideHost.push_back(index);
    else if (op.kind == OpKind::Operator && trace.traits.expectsTimes && !op.timed() && !op.enclosing && !op.badTime)
        into.unmatched.push_back(index);
}

void sortDeviceOp(OpCategories& into, const Trace& trace, OpIndex index, const Op& op)
{
    const bool linked = !trace.isUnlinked(op);
    ++into.deviceOps;
    into.linkedDeviceOps += linked ? 1 : 0;
    if (op.outside)
        ++into.outsideDeviceOps;
    else if (!linked && !op.shadowed)
        into.unlinked.push_back(index);
    else if ((op.evidence == Evidence::Flow && !trace.findings.launchesAreFlows) ||
             (trace.launch(index).call == none &&
              (op.evidence == Evidence::ExternalId || op.evidence == Evidence::LaunchOrder)))
        into.looselyLinked.push_back(index);
    const CallIndex call = trace.launch(index).call;
    if (call != none && op.timed() && !op.estimated && op.start + thresholds::tolerableSkew < trace.calls[call].start)
        into.earlyStarts.push_back(index);
}

void sortOp(OpCategories& into, const Trace& trace, OpIndex index, const Op& op)
{
    if (op.dropped || (op.context && op.onDevice()))
        return;
    if (op.onDevice())
        sortDeviceOp(into, trace, index, op);
    else
        sortHostOp(into, trace, index, op);
    if (op.badTime && !op.outside && !op.shadowed)
        into.badTime.push_back(index);
    if (op.noArgs)
        into.noArgs.push_back(index);
}

} // namespace

OpCategories categorizeOps(const Model& model)
{
    const Repaired& state = model.state;
    OpCategories categories;
    for (OpIndex index{0}; index < state.ops.size(); ++index) {
        if (!state.trace.excerpt || model.wasRead(model.iterationOf(index)))
            sortOp(categories, state.trace, index, state.ops[index]);
    }
    // A clock drifts, so only the exported ops say how far to shift it.
    std::erase_if(categories.earlyStarts,
                  [&](OpIndex op) { return model.scope.statuses[op] == ExportStatus::Trimmed; });
    return categories;
}

} // namespace tracemend
