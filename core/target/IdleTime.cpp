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

class IdleShortener {
public:
    IdleShortener(ExportGraph& graph, const Progress& progress)
        : m_graph(graph), m_model(*graph.model), m_progress(progress), m_tasks(tasksOf(graph))
    {
        for (Index at = 0; at < graph.size(); ++at)
            m_tasks.setDuration(at, graph.nodes[at].duration);
    }

    void run()
    {
        startOnIdleDevice();
        shortenGaps();
        for (Index at = 0; at < m_graph.size(); ++at) {
            ExportNode& node = m_graph.nodes[at];
            if (durationAt(at) == node.duration)
                continue;
            node.retime(durationAt(at));
            m_graph.mark(node, isBacklog(m_model, sourceAt(at))
                                   ? "a backlog takes no time, so that the device starts idle"
                                   : "a gap keeps only the time in which its unit had no other work");
        }
    }

private:
    const Node& sourceAt(Index at) const { return m_graph.sourceOf(m_graph.nodes[at]); }
    Nanos durationAt(Index at) const { return m_tasks.task(at).duration; }

    /// Takes out the work that the device still had when the export begins, and the streams' waits behind it.
    void startOnIdleDevice()
    {
        Nanos backlogEnd = noTime;
        for (Index at = 0; at < m_graph.size(); ++at) {
            if (const Node& node = sourceAt(at); isBacklog(m_model, node)) {
                backlogEnd = std::max(backlogEnd, node.start + node.duration);
                m_tasks.setDuration(at, 0);
            }
        }
        for (Index at = 0; at < m_graph.size(); ++at) {
            const Node& node = sourceAt(at);
            if (m_tasks.task(at).unit == Unit::Compute && node.start != noTime && node.start < backlogEnd &&
                isGap(m_model, node))
                m_tasks.setDuration(at, std::max<Nanos>(node.start + node.duration - backlogEnd, 0));
        }
    }

    /// A gap keeps only the time in which nothing else was measured on its unit. Where gaps coincide, one on the
    /// critical path keeps the time, and else the shorter: a long one is most often a thread or a stream with no work.
    void shortenGaps()
    {
        std::map<Unit, TakenTime> taken;
        std::vector<Index> gaps;
        for (Index at = 0; at < m_graph.size(); ++at) {
            m_progress.check();
            const Node& node = sourceAt(at);
            if (node.start == noTime || durationAt(at) == 0)
                continue;
            if (isGap(m_model, node))
                gaps.push_back(at);
            else
                taken[m_tasks.task(at).unit].take(node.start, node.start + node.duration);
        }

        std::vector<bool> isCritical(m_graph.size());
        walkCriticalPath(m_tasks, schedule(m_tasks, {}, m_progress),
                         [&](const CriticalStep& step) { isCritical[step.task] = true; });
        std::ranges::stable_sort(gaps, {}, [&](Index gap) { return std::pair(!isCritical[gap], durationAt(gap)); });
        for (const Index gap : gaps) {
            m_progress.check();
            const Nanos end = sourceAt(gap).start + sourceAt(gap).duration;
            const Nanos free = taken[m_tasks.task(gap).unit].take(end - durationAt(gap), end);
            // The neighbours of a gap overlap it by the short times that are too small for a node of their own.
            if (durationAt(gap) - free > 2 * thresholds::shortestGap)
                m_tasks.setDuration(gap, free);
        }
    }

    ExportGraph& m_graph;
    const Model& m_model;
    const Progress& m_progress;
    TaskGraph m_tasks; ///< With the new durations.
};

} // namespace

ExportGraph withShorterIdleTime(ExportGraph graph, const Progress& progress)
{
    IdleShortener(graph, progress).run();
    return graph;
}

} // namespace tracemend
