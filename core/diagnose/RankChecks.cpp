#include "core/diagnose/RankChecks.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

void checkPresence(const World& world, Target target, Problems& problems)
{
    const bool alone = target == Target::AstraSim && world.size < 2;
    if (world.absent.empty() && !alone)
        return;
    Problem& problem =
        alone ? problems.emplace_back(ProblemKind::RankMismatch, 1, "There is only one rank",
                                      "ASTRA-sim needs at least two.")
              : problems.emplace_back(ProblemKind::RankMismatch, world.absent.size(),
                                      fmt::format("{} of {} ranks {} absent", world.absent.size(), world.size,
                                                  world.absent.size() == 1 ? "is" : "are"),
                                      fmt::format("No trace was given for rank {}. A simulator needs every rank.",
                                                  rangesText(world.absent)));
    if (const std::string& empty = world.ranks.front().source->emptyRank; !empty.empty())
        problem.cause += ' ' + empty;
    problem.rank = world.ranks.front().rank;
    if (anyPointToPoint(world))
        problem.suggestion.text = "add their traces; with sends and receives, copies of another rank would not pair";
    else
        problem.suggestion = {
            fmt::format("fill {} with marked copies of rank {}", alone ? "a second" : "them", problem.rank),
            {makeFillRanks(std::max(world.size, 2))},
            target == Target::AstraSim};
}

/// Whether two ranks may differ in a group only because one of them does not know the group of some collectives.
bool mayBeInUnknownGroup(const RankSummary& one, const RankSummary& other, const std::string& group)
{
    const auto mayBelong = [&](const Comm& comm) {
        return comm.group.empty() && !comm.isPointToPoint() &&
               (comm.candidateGroups.empty() || std::ranges::count(comm.candidateGroups, group) > 0);
    };
    const auto placesIn = [&](const RankSummary& rank) {
        std::vector<bool> isUnknown;
        for (const Comm& comm : rank.comms) {
            if (mayBelong(comm) || (comm.group == group && !comm.isPointToPoint()))
                isUnknown.push_back(mayBelong(comm));
        }
        return isUnknown;
    };
    const std::vector<bool> ours = placesIn(one);
    const std::vector<bool> theirs = placesIn(other);
    const bool countsDiffer = std::ranges::count(ours, true) != std::ranges::count(theirs, true);
    return countsDiffer || (ours.size() == theirs.size() && ours != theirs);
}

void checkGroup(const World& world, Index group, Problems& problems)
{
    const auto byRank = world.collectivesOf(group);
    if (byRank.empty())
        return;
    const auto commAt = [&](int rank, std::size_t at) {
        const std::vector<Index>& own = byRank.at(rank);
        return at < own.size() ? &world.find(rank)->source->comms[own[at]] : nullptr;
    };
    const int first = byRank.begin()->first;
    for (const auto& [rank, own] : byRank) {
        const std::size_t length = std::max(own.size(), byRank.at(first).size());
        std::size_t at = 0;
        while (at < length && commAt(first, at) && commAt(rank, at) && agree(*commAt(first, at), *commAt(rank, at)))
            ++at;
        if (at == length ||
            mayBeInUnknownGroup(*world.find(first)->source, *world.find(rank)->source, world.groups[group].name))
            continue;
        const Comm* left = commAt(first, at);
        const Comm* right = commAt(rank, at);
        Problem& problem = problems.emplace_back(
            ProblemKind::RankMismatch, length - at,
            fmt::format("Ranks {} and {} differ in the collectives of group {}", first, rank,
                        shortened(world.groups[group].name)),
            fmt::format("The first difference is collective {}. Rank {}: {}. Rank {}: {}. They have {} and {} in all.",
                        at, first, left ? left->summary() : "none", rank, right ? right->summary() : "none",
                        byRank.at(first).size(), own.size()));
        problem.rank = world.find(right ? rank : first)->source->rank;
        problem.ops = {(right ? right : left)->op};
        problem.suggestion.text = "keep iterations that all ranks recorded whole, or edit or drop that collective";
        return;
    }
}

void checkTransfers(const World& world, Problems& problems)
{

    std::optional<Problem> problem;
    for (const auto& [channel, sides] : world.channels()) {
        const auto& [source, destination, tag, group] = channel;
        if (std::ranges::binary_search(world.absent, source) || std::ranges::binary_search(world.absent, destination))
            continue;
        for (std::size_t at = 0; at < std::max(sides.sends.size(), sides.receives.size()); ++at) {
            const Comm* send = at < sides.sends.size() ? &world.find(source)->source->comms[sides.sends[at]] : nullptr;
            const Comm* receive =
                at < sides.receives.size() ? &world.find(destination)->source->comms[sides.receives[at]] : nullptr;
            if (send && receive && (send->bytes == receive->bytes || send->bytes < 0 || receive->bytes < 0))
                continue;
            if (!problem) {
                problem.emplace(
                    ProblemKind::RankMismatch, 0, "Sends and receives do not pair",
                    fmt::format("The first difference is transfer {} with tag {}. Rank {}: {}. Rank {}: {}.", at, tag,
                                source, send ? send->summary() : "none", destination,
                                receive ? receive->summary() : "none"));
                problem->rank = send ? source : destination;
                problem->ops = {(send ? send : receive)->op};
                problem->suggestion.text =
                    "keep iterations that all ranks recorded whole, or edit or drop that transfer";
            }
            ++problem->count;
        }
    }
    if (problem)
        problems.push_back(std::move(*problem));
}

/// Iterations are kept by number, which is only right if the numbers mean the same steps everywhere.
void checkSteps(const World& world, Problems& problems)
{
    const auto firstKept = [](const World::Rank& rank) {
        const auto& iterations = rank.source->iterations;
        const auto kept = std::ranges::find(iterations, true, &IterationSummary::kept);
        return kept == iterations.end() || rank.source->annotation != "ProfilerStep#" ? std::string()
                                                                                      : kept->iteration.name;
    };
    const World::Rank& first = world.ranks.front();
    for (const World::Rank& rank : world.ranks) {
        if (firstKept(rank).empty() || firstKept(first).empty() || firstKept(rank) == firstKept(first))
            continue;
        Problem& problem =
            problems.emplace_back(ProblemKind::RankMismatch, 1,
                                  fmt::format("Ranks {} and {} begin at different steps", first.rank, rank.rank),
                                  fmt::format("Rank {}: {}. Rank {}: {}.", first.rank, shortened(firstKept(first)),
                                              rank.rank, shortened(firstKept(rank))));
        problem.rank = rank.rank;
        problem.suggestion.text = "check that the steps are alike";
        return;
    }
}

/// How two ranks show that they are not of one capture. Empty if they may be.
std::string differenceOfCaptures(const RankSummary& one, const RankSummary& other)
{
    if (one.worldSize > 0 && other.worldSize > 0 && one.worldSize != other.worldSize)
        return fmt::format("They are of jobs with {} and {} ranks.", one.worldSize, other.worldSize);
    if (one.reduced.begin == noTime || other.reduced.begin == noTime)
        return "";
    const Nanos later = addTime(addTime(other.reduced.baseTime, other.reduced.begin),
                                -addTime(one.reduced.baseTime, one.reduced.begin));
    const Nanos apart = later > 0 ? later - one.timing.measured : -later - other.timing.measured;
    // The clocks of a cluster's machines agree better than this. Traces may come from one whose clocks are not set.
    const Nanos tolerated = one.isEt && other.isEt ? second : 60 * second;
    return apart > tolerated ? fmt::format("They were recorded {} apart.", durationText(apart)) : "";
}

/// A smaller run into the same folder replaces only some ranks of the earlier one.
void checkCaptures(const World& world, Problems& problems)
{
    const RankSummary& first = *world.ranks.front().source;
    for (const World::Rank& rank : world.ranks) {
        const std::string difference = differenceOfCaptures(first, *rank.source);
        if (difference.empty())
            continue;
        Problem& problem = problems.emplace_back(
            ProblemKind::RankMismatch, 1,
            fmt::format("{} and {} are of different captures", first.inputs[0].name, rank.source->inputs[0].name),
            difference);
        problem.rank = rank.source->rank;
        problem.suggestion.text = "remove the files that an earlier run left";
        problem.advice = "Keep each capture and each export in a folder of its own.";
        return;
    }
}

} // namespace

Problems checkRanks(const World& world, Target target)
{
    Problems problems;
    checkCaptures(world, problems);
    checkPresence(world, target, problems);
    constexpr std::size_t mostReported = 8;
    for (Index group = 0; group < world.groups.size() && problems.size() < mostReported; ++group)
        checkGroup(world, group, problems);
    checkTransfers(world, problems);
    for (Problem& problem : problems)
        problem.severity = target == Target::AstraSim ? Severity::Error : Severity::Warning;
    checkSteps(world, problems);
    return problems;
}

} // namespace tracemend
