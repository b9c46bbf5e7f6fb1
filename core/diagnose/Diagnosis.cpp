#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"

namespace tracemend {

Diagnosis::Diagnosis(const Model& of, OpCategories categories)
    : OpCategories(std::move(categories)), model(of), trace(*of.trace), ops(of.state.ops)
{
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
    problem.rank = trace.rank;
    problem.suggestion = {std::move(text), {makeAcceptance(problem)}, false};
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
