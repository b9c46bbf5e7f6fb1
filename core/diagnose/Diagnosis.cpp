#include "core/diagnose/Diagnosis.h"

namespace tracemend {
namespace {

/// Clocks in sound traces disagree by less than this.
constexpr Nanos tolerableSkew = 5 * microsecond;

void sortHostOp(Diagnosis& into, OpIndex index, const Op& op)
{
    if (isOperator(op)) {
        ++into.hostOps;
        into.linkedHostOps += op.timed() ? 1 : 0;
        into.linkedAnnotations += op.timed() && op.annotation ? 1 : 0;
    }
    const bool expectsTime = into.trace.kind == TraceKind::Pair || into.trace.kind == TraceKind::Linked;
    if (op.foreign)
        into.foreign.push_back(index);
    else if (op.shadowed)
        return;
    else if (op.kind == OpKind::Placeholder && into.trace.kind != TraceKind::Et)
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

void sortDeviceOp(Diagnosis& into, OpIndex index, const Op& op)
{
    const bool linked = op.parent != none || into.trace.kind == TraceKind::Et;
    ++into.deviceOps;
    into.linkedDeviceOps += linked ? 1 : 0;
    if (op.outside)
        ++into.outsideDeviceOps;
    else if (!linked && !op.shadowed)
        into.unlinked.push_back(index);
    else if (op.evidence == Evidence::Flow || op.evidence == Evidence::ExternalId)
        into.looselyLinked.push_back(index);
    const Index call = into.trace.launch(index).call;
    if (call != none && op.timed() && !op.estimated && op.start + tolerableSkew < into.trace.calls[call].start)
        into.earlyStarts.push_back(index);
}

} // namespace

Diagnosis::Diagnosis(const Model& of) : model(of), trace(*of.trace), ops(of.state.ops)
{
    for (OpIndex index = 0; index < ops.size(); ++index) {
        const Op& op = ops[index];
        if (op.dropped)
            continue;
        (op.onDevice() ? sortDeviceOp : sortHostOp)(*this, index, op);
        if (op.badTime && !op.outside && !op.shadowed)
            badTime.push_back(index);
        if (op.noArgs)
            noArgs.push_back(index);
    }
}

Problem& Diagnosis::add(ProblemKind kind, std::vector<OpIndex> affected, std::string title, std::string cause)
{
    constexpr std::size_t mostLocated = 20;
    Problem& problem = problems.emplace_back(kind, affected.size(), std::move(title), std::move(cause));
    problem.rank = trace.rank;
    problem.ops = std::move(affected);
    for (std::size_t at = 0; at < std::min(problem.ops.size(), mostLocated); ++at) {
        if (ops[problem.ops[at]].record || ops[problem.ops[at]].event)
            problem.locations.push_back(locate(problem.ops[at]));
    }
    return problem;
}

void Diagnosis::suggestAccepting(Problem& problem, std::string text) const
{
    problem.suggestion = {std::move(text), {makeAccept(trace.rank, std::string(problem.kindName()))}, false};
}

void Diagnosis::suggest(Problem& problem, std::string text, Repair repair) const
{
    repair.rank = trace.rank;
    problem.suggestion = {std::move(text), {std::move(repair)}, true};
}

Location Diagnosis::locate(OpIndex op) const
{
    if (!ops[op].record && ops[op].event)
        return locateEvent(ops[op].event, opLabel(trace, op));
    return {trace.files().front()->source->name(), ops[op].record.offset(), opLabel(trace, op)};
}

Location Diagnosis::locateEvent(RecordRef event, std::string note) const
{
    const TraceFile& file = trace.fileOf(event);
    return {file.source->name(), event.offset() - file.base, std::move(note)};
}

const char* pronoun(std::size_t count)
{
    return count == 1 ? "it" : "them";
}

std::string countedHave(std::size_t count, std::string_view noun)
{
    return counted(count, noun) + (count == 1 ? " has" : " have");
}

} // namespace tracemend
