#include "core/diagnose/TargetProblems.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// What a rank with the same run of communication has at each place.
const RankSummary* findPeer(const RankSummary& summary, const World& world)
{
    const auto fits = [&](const Comm& own, const Comm& other) {
        // A subgroup of another rank is not this one's, unless this one has it too.
        const bool groupFits = !own.group.empty() || own.candidateGroups.empty() ||
                               std::ranges::count(own.candidateGroups, other.group) > 0;
        return own.isComplete() || (other.isComplete() && !other.isPointToPoint() && groupFits && agree(own, other));
    };
    for (const World::Rank& rank : world.ranks) {
        if (rank.source != &summary && std::ranges::equal(summary.comms, rank.source->comms, fits))
            return rank.source;
    }
    return nullptr;
}

void suggestPeer(Problem& problem, const RankSummary& summary, const World& world)
{
    const RankSummary* peer = findPeer(summary, world);
    if (!peer)
        return;
    problem.suggestion = {fmt::format("take what rank {} has", peer->rank), {}, true};
    for (std::size_t at = 0; at < summary.comms.size(); ++at) {
        const Comm& own = summary.comms[at];
        const Comm& other = peer->comms[at];
        if (!std::ranges::binary_search(problem.ops, own.op))
            continue;
        const action::EditComm edit{
            {{summary.commOffsets[at], summary.commOffsets[at].offset}},
            {other.type, own.bytes < 0 ? other.bytes : own.bytes, own.group.empty() ? other.group : own.group, {}}};
        problem.suggestion.repairs.push_back(
            {edit, fmt::format("Take the {} from rank {}", other.summary(), peer->rank), summary.rank});
    }
}

/// A simulation of communication that is not all there would mislead, so the user must agree to it first.
void raiseForAstraSim(Problem& problem)
{
    const bool isIncomplete = problem.kind == ProblemKind::IncompleteCommunication;
    const bool isLost = problem.kind == ProblemKind::LostCommunication;
    if (isIncomplete || isLost || problem.kind == ProblemKind::MissingTrace)
        problem.severity = Severity::Error;
    if (isLost)
        problem.suggestion.automatic = !problem.suggestion.repairs.empty();
    if (isIncomplete && !problem.suggestion.automatic) {
        Repair accept = makeAcceptance(problem);
        accept.label = "Let incomplete communication keep its measured time";
        problem.suggestion = {
            "give each the size that takes its measured transfer time, or else keep that time", {accept}, true};
    }
}

} // namespace

Problems problemsInWorld(const RankSummary& summary, const World& world, Target target)
{
    Problems problems = summary.problems;
    for (Problem& problem : problems) {
        if (problem.kind == ProblemKind::IncompleteCommunication && !problem.suggestion.automatic)
            suggestPeer(problem, summary, world);
        if (target == Target::AstraSim)
            raiseForAstraSim(problem);
    }
    sortProblems(problems);
    return problems;
}

} // namespace tracemend
