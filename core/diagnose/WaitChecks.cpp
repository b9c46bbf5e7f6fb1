#include "core/diagnose/Diagnosis.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// An op that a late one may have waited for.
struct LikelyCause {
    OpIndex op = none;
    Nanos lead = 0; ///< How long before the late op it ended.
};

/// The last op of each other stream that ended within a gap, the latest first.
std::vector<LikelyCause> findLikelyCauses(const Model& model, const Node& gap)
{
    const DeviceSchedule& schedule = *model.schedule;
    const Nanos start = model.recorded().ops[gap.next].start;
    std::vector<LikelyCause> causes;
    for (const TrackIndex stream : schedule.streams) {
        const DeviceSchedule::Slot* last = schedule.lastEnded(stream, maxTime, start);
        if (stream != gap.track && last && last->end > gap.start && model.scope.kept(last->op))
            causes.push_back({last->op, start - last->end});
    }
    std::ranges::stable_sort(causes, {}, &LikelyCause::lead);
    return causes;
}

} // namespace

void checkUnexplainedWaits(Diagnosis& diagnosis, const Replay& replay)
{
    constexpr double tolerable = 0.05;
    const Model& model = diagnosis.model;
    const double share = replay.path.shareOf(replay.path.unexplained);
    // An ET has its gaps from an earlier export, which has said this already.
    if (share <= tolerable || diagnosis.trace.graph)
        return;

    std::vector<NodeIndex> gaps = replay.unexplained;
    std::ranges::stable_sort(gaps, std::greater(), [&](NodeIndex gap) { return model.graph.node(gap).duration; });
    std::vector<OpIndex> late;
    std::vector<OpEdge> edges;
    for (const NodeIndex gap : gaps) {
        late.push_back(model.graph.node(gap).next);
        // An op that was launched later could lead back to the late one.
        const std::vector<LikelyCause> causes = findLikelyCauses(model, model.graph.node(gap));
        if (!causes.empty() && model.graph.nodeOf[causes[0].op] < gap)
            edges.emplace_back(causes[0].op, late.back());
    }

    const Node& longest = model.graph.node(gaps[0]);
    std::string cause =
        fmt::format("The longest is {} before {}. A simulation keeps such time fixed, whatever else changes.",
                    durationText(longest.duration), opLabel(diagnosis.trace, longest.next));
    const std::vector<LikelyCause> causes = findLikelyCauses(model, longest);
    constexpr std::size_t mostNamed = 3;
    for (std::size_t at = 0; at < std::min(causes.size(), mostNamed); ++at)
        cause += fmt::format(" {} {}, which ended {} earlier.", at == 0 ? "It most likely waited for" : "Or for",
                             opLabel(diagnosis.trace, causes[at].op), durationText(causes[at].lead));
    if (causes.empty())
        cause += " Nothing in the trace ended meanwhile: the cause may be another process, another device, or work "
                 "that the profiler lost.";

    Problem& problem = diagnosis.add(
        ProblemKind::UnexplainedWait, std::move(late),
        fmt::format("{:.0f}% of the critical path is idle device time that no edge explains", 100 * share),
        std::move(cause));
    if (edges.empty()) {
        diagnosis.suggestAccepting(problem, "add the dependency if you know it, or accept the gaps");
        return;
    }
    problem.suggestion = {fmt::format("add the {} most likely to be missing", counted(edges.size(), "edge")),
                          {makeEdgeRepair<action::AddDependency>(diagnosis.trace, edges)},
                          false};
}

} // namespace tracemend
