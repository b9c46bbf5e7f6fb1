#include "core/diagnose/Deadlock.h"

#include "core/base/Format.h"

#include <fmt/format.h>
#include <utility>

namespace tracemend {
namespace {

std::string stepText(const World& world, MatchedCollective::Participant participant)
{
    const Comm& comm = commOf(world, participant);
    const std::string group = comm.isPointToPoint() ? "" : " in group " + shortened(comm.group, 20);
    return fmt::format("rank {}'s {}{}", world.ranks[participant.rank].rank, comm.summary(), group);
}

Location locate(const RankSummary& rank, RecordOffset place, std::string note)
{
    auto file = rank.inputs.begin();
    if (place.space == RecordOffset::Space::Device) {
        file += rank.hasHostFile ? 1 : 0;
        for (; file + 1 != rank.inputs.end() && place.offset >= file->fingerprint.bytes; ++file)
            place.offset -= file->fingerprint.bytes;
    }
    return {file->name, place.offset, std::move(note)};
}

std::string loopText(const World& world, const std::vector<MatchedCollective::Participant>& loop)
{
    constexpr std::size_t mostTold = 8;
    std::string text = "The loop: " + stepText(world, loop[0]);
    for (std::size_t at = 1; at <= std::min(loop.size(), mostTold); ++at) {
        const MatchedCollective::Participant next = loop[at % loop.size()];
        text += at == 1 ? " " : ", which ";
        text += next.rank == loop[at - 1].rank ? "follows " : "waits for ";
        text += at == loop.size() ? "the first" : stepText(world, next);
    }
    return text + (loop.size() > mostTold ? ", and so on." : ".");
}

} // namespace

Problem describeDeadlock(const World& world, const std::vector<MatchedCollective::Participant>& loop, Target target,
                         bool onlyAdapted)
{
    std::set<Index> ranks;
    for (const MatchedCollective::Participant participant : loop)
        ranks.insert(participant.rank);
    Problem problem(ProblemKind::Deadlock, loop.size(),
                    fmt::format("{} wait for each other", counted(ranks.size(), "rank")), loopText(world, loop));
    problem.cause += onlyAdapted ? " On devices these collectives ran side by side, but ASTRA-sim runs one at a time; "
                                   "it would stall, and still report success."
                                 : " No order can run them; ASTRA-sim stalls, and still reports success.";
    problem.rank = world.ranks[loop[0].rank].source->rank;
    for (const MatchedCollective::Participant participant : loop) {
        const RankSummary& rank = *world.ranks[participant.rank].source;
        problem.acrossRanks.emplace_back(rank.rank, commOf(world, participant).op);
        problem.locations.push_back(locate(rank, rank.commOffsets[participant.comm], stepText(world, participant)));
        if (rank.rank == problem.rank)
            problem.ops.push_back(commOf(world, participant).op);
    }
    problem.suggestion.text =
        onlyAdapted ? "export for Chakra, or make one of these collectives compute"
                    : "remove a dependency between two of these transfers on one rank, or undo the repair that made it";

    // A host trace alone does not show that a call returned before its transfer was over.
    const auto isOnlyACall = [&](MatchedCollective::Participant participant) {
        return commOf(world, participant).call != none && transferOf(world, participant).start == noTime;
    };
    if (target == Target::Chakra && std::ranges::all_of(loop, isOnlyACall)) {
        problem.severity = Severity::Warning;
        problem.suggestion.text = "add the device traces, which show that these calls do not block";
    }
    return problem;
}

} // namespace tracemend
