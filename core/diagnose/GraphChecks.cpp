#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// What most likely made a cycle, in a sentence.
std::string rootCauseOf(const Diagnosis& diagnosis, const Cycle& cycle)
{
    const auto anyInLoop = [&](const auto& holds) { return std::ranges::any_of(cycle.shortestLoop, holds); };
    const auto isEdited = [&](const OpDependency& edge) {
        return edge.origin == EdgeOrigin::ByHand ||
               (edge.to != none && diagnosis.ops[edge.to].parent != diagnosis.trace.ops[edge.to].parent);
    };
    if (anyInLoop(isEdited))
        return "A repair closed it.";

    std::set<OpIndex> ambiguous;
    for (const auto& duplicate : diagnosis.trace.duplicates)
        ambiguous.insert(duplicate.second);
    const auto count = static_cast<std::size_t>(
        std::ranges::count_if(cycle.members, [&](OpIndex op) { return ambiguous.contains(op); }));
    if (count > 0)
        return fmt::format(
            "Its root cause is duplicate ids: {} the id of another record, so edges lead to the wrong one.",
            countedHave(count, "member"));
    if (anyInLoop([](const OpDependency& edge) { return edge.kind == EdgeKind::HandOff; }))
        return "Its root cause is an edge between threads, which the tool that linked the traces guessed from the "
               "times.";
    return diagnosis.trace.traits.statesEdges ? "Its root cause lies in the tool that wrote these edges."
                                              : "A repair closed it.";
}

void addCycles(Diagnosis& diagnosis, const std::vector<Index>& cycles)
{
    if (cycles.empty())
        return;
    std::vector<OpIndex> members;
    std::vector<OpEdge> cut;
    for (const Index at : cycles) {
        const Cycle& cycle = diagnosis.model.cycles[at];
        members.insert(members.end(), cycle.members.begin(), cycle.members.end());
        for (const OpDependency& edge : cycle.cut) {
            if (edge.from != none && edge.to != none && (cut.empty() || cut.back() != OpEdge(edge.from, edge.to)))
                cut.emplace_back(edge.from, edge.to);
        }
    }
    const Cycle& first = diagnosis.model.cycles[cycles[0]];
    const bool selfLoops = first.members.size() == 1 && first.shortestLoop.size() == 1;
    std::string title =
        selfLoops
            ? counted(members.size(), "node") + (members.size() == 1 ? " depends on itself" : " depend on themselves")
        : cycles.size() == 1
            ? "Cycle of " + counted(members.size(), "node")
            : fmt::format("{}, of {} in all", counted(cycles.size(), "cycle"), counted(members.size(), "node"));
    std::string cause = "No order can run such nodes; ASTRA-sim skips them and still reports success.";
    if (!selfLoops && !first.shortestLoop.empty()) {
        const OpDependency& weak = first.shortestLoop.back(); // the loop was found through an edge of the cut
        cause = fmt::format("The shortest loop has {}. A weak edge is the {} {} of {} on {}. {}",
                            counted(first.shortestLoop.size(), "edge"),
                            weak.origin == EdgeOrigin::ByHand ? "added" : describe(weak.origin), describe(weak.kind),
                            opLabel(diagnosis.trace, weak.to), opLabel(diagnosis.trace, weak.from), cause);
    }
    cause = rootCauseOf(diagnosis, first) + ' ' + cause;
    Problem& problem = diagnosis.add(ProblemKind::Cycle, std::move(members), std::move(title), std::move(cause));
    problem.cycles = cycles;
    if (!diagnosis.trace.traits.statesEdges && !diagnosis.model.repairs.empty())
        problem.advice = catalogue(ProblemKind::ConflictingRepair).advice;
    diagnosis.suggest(
        problem, cut.size() == 1 ? "cut that edge" : fmt::format("cut the {} least trusted edges", grouped(cut.size())),
        makeEdgeRepair<action::RemoveDependency>(diagnosis.trace, cut));
}

void checkCycles(Diagnosis& diagnosis)
{
    constexpr std::size_t mostApart = 5;
    std::vector<Index> loops;
    std::vector<Index> selfLoops;
    for (Index at = 0; at < diagnosis.model.cycles.size(); ++at) {
        const Cycle& cycle = diagnosis.model.cycles[at];
        (cycle.members.size() == 1 && cycle.shortestLoop.size() == 1 ? selfLoops : loops).push_back(at);
    }
    if (loops.size() > mostApart) {
        addCycles(diagnosis, loops);
    } else {
        for (const Index at : loops)
            addCycles(diagnosis, {at});
    }
    addCycles(diagnosis, selfLoops);
}

void checkDangling(Diagnosis& diagnosis)
{
    std::vector<OpIndex> ops;
    std::set<std::uint64_t> absent;
    for (const DanglingDependency& edge : diagnosis.model.state.dangling) {
        if (!diagnosis.model.scope.kept(edge.op))
            continue;
        absent.insert(edge.absentId);
        if (ops.empty() || ops.back() != edge.op)
            ops.push_back(edge.op);
    }
    if (ops.empty())
        return;
    Problem& problem = diagnosis.add(
        ProblemKind::DanglingDependency, ops, countedHave(ops.size(), "node") + " a dependency on an absent node",
        fmt::format("The file has no node with id {}{}. ASTRA-sim aborts on such an edge.", *absent.begin(),
                    absent.size() > 1 ? ", nor with " + counted(absent.size() - 1, "other id") : ""));
    diagnosis.suggest(problem, "remove those edges", makeRepair<action::RemoveDangling>(diagnosis.trace, ops));
}

} // namespace

void checkReplay(Diagnosis& diagnosis, const Replay& replay)
{
    constexpr double tolerable = 0.05;
    if (replay.diverges == none)
        return;
    const auto worst =
        std::ranges::max_element(replay.iterations, {}, [](const Timing& timing) { return std::abs(timing.error()); });
    const auto departs = [](const Timing& timing) {
        return std::abs(timing.error()) > tolerable && std::abs(timing.replayed - timing.measured) > 100 * microsecond;
    };
    const bool whole = std::abs(replay.whole.error()) > tolerable;
    if (!whole && (worst == replay.iterations.end() || !departs(*worst)))
        return;
    const Timing& timing = whole ? replay.whole : *worst;
    Problem& problem =
        diagnosis.add(ProblemKind::ReplayMismatch, {replay.diverges},
                      fmt::format("{} replays {:.0f}% {} than measured",
                                  whole ? "The graph" : fmt::format("Iteration {}", worst - replay.iterations.begin()),
                                  100 * std::abs(timing.error()), timing.error() > 0 ? "longer" : "shorter"),
                      fmt::format("It takes {} against {}. The time diverges most at {}, which starts {} {} than what "
                                  "it follows would explain.",
                                  durationText(timing.replayed), durationText(timing.measured),
                                  opLabel(diagnosis.trace, replay.diverges), durationText(std::abs(replay.divergence)),
                                  replay.divergence > 0 ? "later" : "earlier"));
    if (diagnosis.trace.traits.statesEdges)
        problem.advice = catalogue(ProblemKind::DanglingDependency).advice;
    else if (diagnosis.trace.launches.empty())
        problem.advice = "Keep whole iterations, and record every thread that works for them.";
    diagnosis.suggestAccepting(problem, "check the edges and times there, or accept the difference");
}

void checkGraph(Diagnosis& diagnosis)
{
    checkCycles(diagnosis);
    checkDangling(diagnosis);
}

} // namespace tracemend
