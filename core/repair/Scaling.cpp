#include "core/repair/Scaling.h"

#include "core/base/Text.h"

namespace tracemend {
namespace {

/// The ops that match, and on the host all that they call on their own thread.
std::vector<OpIndex> findByName(const Repaired& state, const std::string& pattern)
{
    const Trace& trace = state.trace;
    IndexedVector<NameId, bool> named(trace.names.size());
    for (NameId name{0}; name < trace.names.size(); ++name)
        named[name] = matches(pattern, trace.names[name]);

    std::vector<OpIndex> ops;
    ByOp<bool> taken(trace.deviceBegin);
    for (const OpIndex index : trace.byId) {
        const Op& op = state.ops[index];
        if (op.onDevice() || op.isRoot() || op.shadowed)
            continue;
        const bool isInside =
            op.parent < trace.deviceBegin && taken[op.parent] && state.ops[op.parent].track == op.track;
        taken[index] = named[op.name] || isInside;
        if (taken[index])
            ops.push_back(index);
    }
    for (OpIndex index = trace.deviceBegin; index < state.ops.size(); ++index) {
        if (named[state.ops[index].name] && !state.ops[index].shadowed)
            ops.push_back(index);
    }
    return ops;
}

/// What runs inside a Gloo operator is part of its transfer.
std::vector<OpIndex> findByKind(const Repaired& state, std::string_view kind)
{
    ByOp<bool> communicates = state.communicatingOps();
    for (const OpIndex index : state.trace.byId) {
        const Op& op = state.ops[index];
        if (op.parent != none && communicates[op.parent] && state.ops[op.parent].track == op.track)
            communicates[index] = true;
    }
    std::vector<OpIndex> ops;
    for (OpIndex index{0}; index < state.ops.size(); ++index) {
        const Op& op = state.ops[index];
        const bool inStream = op.track != none && state.trace.tracks[op.track].isStream;
        if (op.isRoot() || op.shadowed || op.kind == OpKind::EventOnly || (inStream && !op.onDevice()))
            continue;
        if (kind == (communicates[index] ? Selector::communication : inStream ? Selector::compute : Selector::host))
            ops.push_back(index);
    }
    return ops;
}

} // namespace

bool applyScale(Repaired& state, const action::Scale& scale)
{
    const std::string& pattern = scale.selector.pattern;
    if (!scale.selector.covers(state.trace.rank))
        return false;
    const bool isKind = pattern == Selector::host || pattern == Selector::compute || pattern == Selector::communication;
    const std::vector<OpIndex> ops = isKind ? findByKind(state, pattern) : findByName(state, pattern);
    if (pattern == Selector::host)
        state.hostFactor *= scale.factor;
    for (const OpIndex target : ops) {
        DurationOverride& change = state.overrideOf(target);
        change.whole = true;
        if (change.factor)
            *change.factor *= scale.factor;
        Op& op = state.ops.edit(target);
        op.duration = scaled(op.duration, scale.factor);
        op.edited = true;
    }
    return !ops.empty();
}

void scaleOnlyTransfers(Repaired& state, const TransferTimes& transfers)
{
    for (const auto& [op, transfer] : transfers) {
        const auto found = state.overridden.find(op);
        if (found == state.overridden.end() || !found->second.factor)
            continue;
        DurationOverride& change = found->second;
        change.whole = false;
        state.ops.edit(op).duration = std::max<Nanos>(change.recorded - transfer, 0) + scaled(transfer, *change.factor);
    }
}

} // namespace tracemend
