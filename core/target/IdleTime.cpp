#include "core/target/IdleTime.h"

#include "core/graph/rules/Thresholds.h"
#include "core/replay/Scheduler.h"
#include "core/target/Simulation.h"

namespace tracemend {
namespace {

/// The intervals of measured time in which a unit is taken.
class TakenTime {
public:
    /// Takes an interval, and returns how much of it was free.
    Nanos take(Nanos begin, Nanos end)
    {
        Nanos free = end - begin;
        auto next = m_ends.upper_bound(end);
        std::pair joined(begin, end);
        while (next != m_ends.begin() && std::prev(next)->second >= begin) {
            const auto [from, to] = *std::prev(next);
            free -= std::min(to, end) - std::max(from, begin);
            joined = {std::min(joined.first, from), std::max(joined.second, to)};
            m_ends.erase(std::prev(next));
        }
        m_ends.insert(next, joined);
        return free;
    }

private:
    std::map<Nanos, Nanos> m_ends; ///< By their begin.
};

/// The nodes on the longest chain, with unlimited resources.
std::vector<bool> findCritical(const ExportGraph& graph, const Progress& progress)
{
    const TaskGraph tasks = tasksOf(graph);
    std::vector<bool> isCritical(graph.size());
    walkCriticalPath(tasks, schedule(tasks, {}, progress),
                     [&](const CriticalStep& step) { isCritical[step.task] = true; });
    return isCritical;
}

} // namespace

ExportGraph withoutTimeIn(ExportGraph graph, const Intervals& outsideSteps)
{
    const Model& model = *graph.model;
    for (ExportNode& node : graph.nodes) {
        const Node& source = graph.sourceOf(node);
        if (node.repetition > 0 || source.start == noTime || node.duration == 0)
            continue;
        // A kernel that overlaps the one before it has only its later part.
        const Nanos length = model.recordedDuration(node.source);
        const bool isKernel = source.role == NodeRole::Op && model.state.ops[source.op].onDevice();
        const Nanos end = isKernel ? model.recorded().ops[source.op].end() : source.start + length;
        Nanos outside = 0;
        for (const auto& [from, to] : outsideSteps)
            outside += std::max<Nanos>(std::min(to, end) - std::max(from, end - length), 0);
        if (outside == 0)
            continue;
        node.retime(scaled(node.duration, static_cast<double>(length - outside) / static_cast<double>(length)));
        graph.mark(node, "what ran before the first step takes no time");
    }
    return graph;
}

// A gap keeps only the time in which nothing else was measured on its unit. Where gaps coincide, one on the critical
// path keeps the time, and else the shorter: a long one is most often a thread or a stream with no work.
ExportGraph withShorterGaps(ExportGraph graph, const Progress& progress)
{
    std::map<std::pair<int, Unit>, TakenTime> takenInRepetition;
    const auto take = [&](const ExportNode& node, Nanos length) {
        const Nanos end = graph.sourceOf(node).start + graph.model->recordedDuration(node.source);
        return takenInRepetition[{static_cast<int>(node.repetition), unitOf(node)}].take(end - length, end);
    };
    std::vector<Index> gaps;
    for (Index at = 0; at < graph.size(); ++at) {
        progress.check();
        const ExportNode& node = graph.nodes[at];
        if (graph.sourceOf(node).start == noTime || node.duration == 0)
            continue;
        if (isGap(*graph.model, graph.sourceOf(node)))
            gaps.push_back(at);
        else
            take(node, std::min(node.duration, graph.model->recordedDuration(node.source)));
    }

    const std::vector<bool> isCritical = findCritical(graph, progress);
    std::ranges::stable_sort(gaps, {},
                             [&](Index gap) { return std::pair(!isCritical[gap], graph.nodes[gap].duration); });
    for (const Index gap : gaps) {
        progress.check();
        ExportNode& node = graph.nodes[gap];
        const Nanos length = std::min(node.duration, graph.model->recordedDuration(node.source));
        const Nanos overlap = length - take(node, length);
        // The neighbours of a gap overlap it by the short times that are too small for a node of their own.
        if (overlap > 2 * thresholds::shortestGap) {
            node.retime(node.duration - overlap);
            graph.mark(node, "a gap keeps only the time in which its unit had no other work");
        }
    }
    return graph;
}

} // namespace tracemend
