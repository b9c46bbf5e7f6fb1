#include "core/replay/JobSteps.h"

namespace tracemend {
namespace {

/// Where no transfer ties the ranks' clocks together, the step is that of the slowest rank.
Step stepOfJob(const World& world, const MultiRankReplay& multiRank, std::size_t iteration)
{
    Step job;
    for (std::size_t rank = 0; rank < world.ranks.size(); ++rank) {
        const Step& own = world.ranks[rank].source->iterations[iteration].step;
        if (!own.timed())
            continue;
        if (multiRank.sharesClock) {
            job.begin = std::max(job.begin, multiRank.ranks[rank].clock.toCommon(own.begin));
            job.end = std::max(job.end, multiRank.ranks[rank].clock.toCommon(own.end));
        } else if (own.length() >= job.length()) {
            job = {own.begin, own.end};
        }
    }
    return job;
}

// The kept steps are replayed from the state in which they began, with the host as far ahead as it was. That lead is
// used up once, so in a run that goes on no step is shorter than the host's own time for it. Where the recorded steps
// were themselves using up a lead, that bound is lowered in proportion.
void predict(const World& world, const MultiRankReplay& multiRank, JobSteps& steps)
{
    const Nanos count = std::ssize(steps.kept);
    Nanos lateness = -maxTime;
    Nanos bound = 0;
    for (const World::Rank& rank : world.ranks) {
        const StepReplay& own = rank.source->stepReplay;
        lateness = std::max(lateness, own.lateness);
        const double share =
            static_cast<double>(steps.total()) / static_cast<double>(std::max(own.recordedHostTime, steps.total()));
        bound = std::max(bound, scaled(own.hostTime, share));
        if (own.hostTime / count > steps.hostTime) {
            steps.hostTime = own.hostTime / count;
            steps.slowestHost = rank.source->rank;
        }
    }
    const auto stepOf = [&](Nanos replayed, Nanos hostBound) {
        const Nanos change = addTime(replayed - multiRank.timing.measured, -lateness);
        return std::max(addTime(steps.total(), change), hostBound) / count;
    };
    steps.predicted = stepOf(multiRank.timing.replayed, bound);
    for (const auto& [faster, replayed] : multiRank.replayedIfFaster)
        steps.predictedIfFaster[faster] = stepOf(replayed, faster == Faster::Host ? bound / 2 : bound);
}

} // namespace

Nanos JobSteps::total() const
{
    Nanos sum = 0;
    for (const Index at : kept)
        sum = addTime(sum, each[at].length());
    return sum;
}

JobSteps findJobSteps(const World& world, const MultiRankReplay& multiRank)
{
    JobSteps steps;
    if (world.ranks.empty())
        return steps;
    const auto countOf = [](const World::Rank& rank) { return rank.source->iterations.size(); };
    const RankSummary& shortest = *std::ranges::min_element(world.ranks, {}, countOf)->source;
    std::vector<Iteration> iterations;
    std::vector<Nanos> lengths;
    for (Index at = 0; at < shortest.iterations.size(); ++at) {
        const auto isPartial = [at](const World::Rank& rank) { return rank.source->iterations[at].iteration.partial; };
        iterations.push_back(shortest.iterations[at].iteration);
        iterations.back().read = std::ranges::all_of(
            world.ranks, [at](const World::Rank& rank) { return rank.source->iterations[at].iteration.read; });
        iterations.back().partial = std::ranges::any_of(world.ranks, isPartial);
        steps.each.push_back(stepOfJob(world, multiRank, at));
        lengths.push_back(steps.each.back().length());
        if (shortest.iterations[at].kept && steps.each.back().timed())
            steps.kept.push_back(at);
    }
    steps.typical = compareSteps(iterations, lengths).typical;
    if (steps.total() == 0)
        return steps;
    steps.measured = steps.total() / std::ssize(steps.kept);
    if (multiRank.ran)
        predict(world, multiRank, steps);
    return steps;
}

} // namespace tracemend
