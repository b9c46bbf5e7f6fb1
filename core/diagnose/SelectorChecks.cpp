#include "core/diagnose/SelectorChecks.h"

#include "core/base/Text.h"

#include <fmt/format.h>

namespace tracemend {

Problems checkSelectors(const World& world, const Repairs& repairs, bool alone)
{
    Problems problems;
    for (const Repair& repair : repairs) {
        if (!repair.enabled || !repair.selector() || world.ranks.empty())
            continue;
        const auto isCovered = [&](const World::Rank& rank) { return repair.selector()->covers(rank.rank); };
        const auto missesIt = [&](const World::Rank& rank) {
            return std::ranges::count(rank.source->unmatchedRepairs, repair) > 0;
        };
        if (!std::ranges::all_of(world.ranks, missesIt) || (alone && std::ranges::none_of(world.ranks, isCovered)))
            continue;
        Problem& problem = problems.emplace_back(
            ProblemKind::SkippedRepair, 1, fmt::format("\"{}\" matches nothing", shortened(repair.selector()->text())),
            fmt::format("The repair \"{}\" has no effect. A pattern must match a whole name, so end it with * to "
                        "match a prefix; and its ranks and its group must be among the inputs. A rule leaves alone an "
                        "op that was recorded with another type, size or group.",
                        printable(repair.label)));
        problem.rank = world.ranks.front().source->rank;
        problem.suggestion.text = "correct the pattern, or switch the repair off";
    }
    return problems;
}

} // namespace tracemend
