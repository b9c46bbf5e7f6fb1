#include "core/diagnose/PossibleCommunication.h"

#include "core/base/Format.h"
#include "core/base/SortedRows.h"
#include "core/base/Text.h"
#include "core/import/comm/Libraries.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

// A collective starts when its rank gets there, and ends when the last rank is done. Compute takes its own time:
//
//   rank 0   [gemm..][all-reduce.......]
//   rank 1       [gemm..]    [all-reduce]
//
// So summed over its calls, a collective's starts lie much further apart than its ends.

struct KernelOnRank {
    const RankSummary* rank = nullptr;
    const KernelCalls* kernel = nullptr;
    Clock clock;
};

struct Spread {
    double starts = 0;
    double ends = 0;
    std::size_t calls = 0;

    /// Stamps may be whole microseconds.
    double ratio() const { return starts / std::max(ends, static_cast<double>(calls * microsecond)); }
    /// Compute gives about 1, and real collectives mostly over 10.
    bool isOfCollective() const { return calls > 0 && ratio() >= 5; }
};

Spread spreadOf(std::span<const KernelOnRank> ranks)
{
    const auto countOf = [](const KernelOnRank& each) { return each.kernel->calls.size(); };
    Spread spread{.calls = countOf(std::ranges::min(ranks, {}, countOf))};
    for (std::size_t call = 0; call < spread.calls; ++call) {
        const auto widthOf = [&](Nanos KernelCalls::Call::*field) {
            const auto timeOf = [&](const KernelOnRank& each) {
                return each.clock.toCommon(each.kernel->calls[call].*field);
            };
            const auto [first, last] = std::ranges::minmax(ranks, {}, timeOf);
            return static_cast<double>(timeOf(last) - timeOf(first));
        };
        spread.starts += widthOf(&KernelCalls::Call::start);
        spread.ends += widthOf(&KernelCalls::Call::end);
    }
    return spread;
}

/// Of all ranks together. Failing that, of the first with any one other, as in a subgroup; that takes more calls, since
/// one of many pairs may fit by chance.
Spread findSpread(std::span<const KernelOnRank> ranks)
{
    constexpr std::size_t leastCallsOfPair = 16;
    constexpr std::size_t mostPairs = 64;
    if (ranks.size() < 2)
        return {};
    Spread spread = spreadOf(ranks);
    for (std::size_t other = 1; other < std::min(ranks.size(), mostPairs) && !spread.isOfCollective(); ++other) {
        if (const Spread pair = spreadOf(std::array{ranks[0], ranks[other]}); pair.calls >= leastCallsOfPair)
            spread = pair;
    }
    return spread;
}

/// An expert-parallel library has the two kernels `dispatch` and `combine` side by side.
bool isExpertExchange(const std::string& name, const RankSummary& rank)
{
    const std::string function = functionOf(name);
    const std::string scope = function.substr(0, function.rfind(':') + 1);
    const auto hasWord = [&](const std::string& other, std::string_view word) {
        return other.starts_with(scope + std::string(word));
    };
    const auto anyHas = [&](std::string_view word) {
        return std::ranges::any_of(rank.kernels,
                                   [&](const KernelCalls& each) { return hasWord(functionOf(each.name), word); });
    };
    return (hasWord(function, "dispatch") && anyHas("combine")) || (hasWord(function, "combine") && anyHas("dispatch"));
}

/// A rule that has left a kernel as compute says that it is.
bool isSettled(const std::string& name, const Repairs& repairs)
{
    return std::ranges::any_of(repairs, [&](const Repair& repair) {
        const auto* mark = repair.as<action::MarkComm>();
        return repair.enabled && mark && mark->type == CommType::Unknown && matches(mark->selector.pattern, name);
    });
}

std::optional<Problem> examine(std::span<const KernelOnRank> ranks, bool isDistributed)
{
    const RankSummary& rank = *ranks.front().rank;
    const KernelCalls& kernel = *ranks.front().kernel;
    const CommType ownName = isExpertExchange(kernel.name, rank) ? CommType::AllToAll : collectiveNamed(kernel.name);
    const CommType named = ownName == CommType::Unknown ? collectiveNamed(kernel.launcher) : ownName;
    const Spread spread = findSpread(ranks);
    if (named == CommType::Unknown && !spread.isOfCollective())
        return std::nullopt;

    std::string cause;
    if (named != CommType::Unknown)
        cause = fmt::format(
            "{} is that of an {}. ",
            ownName != CommType::Unknown ? "Its name" : "The name of its launcher, " + shortened(kernel.launcher) + ",",
            describe(named));
    if (spread.isOfCollective())
        cause += fmt::format("On the ranks it starts {:.0f} times as far apart as it ends. ", spread.ratio());
    if (named == CommType::Unknown)
        cause += "Timing does not tell the type, so the rule takes the commonest. ";
    const CommType type = named == CommType::Unknown ? CommType::AllReduce : named;
    const action::MarkComm mark{{Selector::patternOf(kernel.name)}, type};
    Nanos steps = 0;
    for (const IterationSummary& entry : rank.iterations)
        steps = addTime(steps, entry.kept ? entry.step.length() : 0);
    cause += fmt::format("It takes {}, which is {:.0f}% of the step, and is exported as compute until a rule says "
                         "otherwise: --communication {}.",
                         durationText(kernel.time),
                         100 * static_cast<double>(kernel.time) / static_cast<double>(std::max(steps, kernel.time + 1)),
                         printable(shellWord(mark.selector.text() + '=' + describe(type))));

    Problem problem(
        ProblemKind::PossibleCommunication, kernel.count,
        fmt::format("{} of {} may be communication", counted(kernel.count, "call"), shortened(functionOf(kernel.name))),
        cause);
    problem.rank = rank.rank;
    for (const KernelCalls::Call& call : kernel.calls)
        problem.ops.push_back(call.op);
    std::ranges::sort(problem.ops);
    const bool isStrong = spread.isOfCollective() || (isDistributed && ownName != CommType::Unknown);
    problem.suggestion = {fmt::format("mark it as an {}", describe(type)), {makeMarkComm(mark)}, isStrong};
    return problem;
}

} // namespace

Problems findPossibleCommunication(const World& world, const MultiRankReplay& multiRank, const Repairs& repairs)
{
    std::map<std::string_view, std::vector<KernelOnRank>> byName;
    for (std::size_t at = 0; at < world.ranks.size(); ++at) {
        if (world.ranks[at].isCopy())
            continue;
        const RankSummary& rank = *world.ranks[at].source;
        const Clock clock = multiRank.ranks.empty() ? Clock{rank.reduced.baseTime} : multiRank.ranks[at].clock;
        for (const KernelCalls& kernel : rank.kernels)
            byName[kernel.name].push_back({&rank, &kernel, clock});
    }
    const auto isOfSeveral = [](const World::Rank& rank) {
        return !rank.isCopy() && (rank.rank > 0 || rank.source->worldSize > 1);
    };
    const bool isDistributed = std::ranges::any_of(world.ranks, isOfSeveral);

    Problems problems;
    for (const auto& [name, ranks] : byName) {
        auto problem = examine(ranks, isDistributed);
        if (problem && !isSettled(ranks.front().kernel->name, repairs))
            problems.push_back(std::move(*problem));
    }
    return problems;
}

} // namespace tracemend
