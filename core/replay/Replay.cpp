#include "core/replay/Replay.h"

#include "core/graph/rules/Thresholds.h"
#include "core/replay/Scheduler.h"

namespace tracemend {
namespace {

struct Interval {
    Nanos begin = maxTime;
    Nanos end = -maxTime;
    Index iteration = none;

    bool empty() const { return end < begin; }
    Nanos length() const { return empty() ? 0 : end - begin; }
    void cover(Nanos from, Nanos to)
    {
        begin = std::min(begin, from);
        end = std::max(end, to);
    }
};

/// Sorts intervals and cuts each down to what the earlier ones do not cover.
void flatten(std::vector<Interval>& intervals)
{
    if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
        std::ranges::stable_sort(intervals, {}, &Interval::begin);
    Nanos covered = 0;
    for (Interval& interval : intervals) {
        interval.begin = std::max(interval.begin, covered);
        interval.end = std::max(interval.end, interval.begin);
        covered = interval.end;
    }
}

/// Reads the figures off a graph whose times are known.
class Figures {
public:
    Figures(const Model& model, const Schedule& times, Replay& result)
        : m_model(model), m_graph(model.graph), m_ops(model.recorded().ops), m_times(times), m_result(result),
          m_communicates(model.state.communicatingOps()),
          m_hasDevice(ExportCounts::exported(model.scope.counts.device) > 0), m_measured(result.iterations.size()),
          m_replayed(result.iterations.size())
    {
    }

    void measure(const Progress& progress)
    {
        m_graph.forEachNodeInOrder([&](NodeIndex index, const Node& node, std::span<const Edge>) {
            progress.check();
            if (node.role == NodeRole::Op)
                addOp(index, node, lastInputOf(m_graph, m_times, index));
            else if (node.role == NodeRole::Backlog)
                coverEarlier(index, node.start + node.duration);
            else if (node.role == NodeRole::Gap && node.op != none)
                addGap(index, node);
        });
        replaySteps();
        if (m_graph.begin != noTime)
            m_span.begin = std::min(m_span.begin, m_graph.begin);
        m_result.whole.measured = m_span.length();
        m_result.whole.replayed = m_times.length();
        addBreakdown();
    }

    void followCriticalPath(const Progress& progress)
    {
        walkCriticalPath(m_graph, m_times, [&](const CriticalStep& step) {
            progress.check();
            const NodeIndex index(step.task);
            const Node& node = m_graph.node(index);
            const bool isOp = node.role == NodeRole::Op && m_ops[node.op].kind != OpKind::Synthetic;
            const OpIndex op = isOp ? node.op : operatorAround(m_model, node);
            Nanos& share = op != none ? shareOf(op) : isContinued(node) ? m_result.path.host : m_result.path.gaps;
            share = addTime(share, node.duration);
            ++m_result.path.nodes;
            if (op != none)
                m_result.critical[op] = true;
            else if (&share == &m_result.path.gaps)
                explainGap(index, node);
        });
    }

private:
    /// Takes note of work that precedes the first iteration.
    void coverEarlier(NodeIndex index, Nanos measuredEnd)
    {
        m_earlierMeasured = std::max(m_earlierMeasured, measuredEnd);
        m_earlierReplayed = std::max(m_earlierReplayed, m_times.ends[index]);
    }

    /// A step may begin or end with work that the graph does not have. So its replayed time is its measured time, and
    /// as much more as the graph's nodes fall behind during it.
    void replaySteps()
    {
        Nanos measured = m_earlierMeasured;
        Nanos replayed = m_earlierReplayed;
        const auto lateness = [&] {
            return measured == noTime ? replayed : addTime(replayed, m_graph.begin - measured);
        };
        bool isFirst = true;
        for (std::size_t at = 0; at < m_result.iterations.size(); ++at) {
            if (m_replayed[at].empty())
                continue;
            if (std::exchange(isFirst, false)) {
                measured = m_measured[at].empty() ? measured : std::max(measured, m_measured[at].begin);
                replayed = std::max(replayed, m_replayed[at].begin);
                m_result.steps.lateness = lateness();
            }
            const Nanos before = lateness();
            measured = m_measured[at].empty() ? measured : std::max(measured, m_measured[at].end);
            replayed = std::max(replayed, m_replayed[at].end);
            Timing& timing = m_result.iterations[at];
            timing.replayed = std::max<Nanos>(addTime(timing.measured, addTime(lateness(), -before)), 0);
        }
    }

    bool onDevice(OpIndex op) const { return op >= m_model.trace->deviceBegin; }

    /// In an ET, a node that stands for no event has a name in brackets unless it continues an operator.
    bool isContinued(const Node& node) const
    {
        return node.role == NodeRole::Op && !m_model.state.name(node.op).starts_with('[');
    }

    /// Whether a gap in a stream stands for ops that are not exported, which the counts and their problems explain.
    bool holdsLeftOutWork(const Node& gap) const
    {
        if (gap.role != NodeRole::Gap)
            return false;
        const DeviceSchedule& schedule = *m_model.schedule;
        return std::ranges::any_of(schedule.streams, [&](TrackIndex stream) {
            const auto after = std::ranges::lower_bound(schedule.byTrack[stream], m_ops[gap.next].start, {},
                                                        &DeviceSchedule::Slot::start);
            return after != schedule.byTrack[stream].begin() && std::prev(after)->end > gap.start &&
                   !m_model.scope.kept(std::prev(after)->op);
        });
    }

    void explainGap(NodeIndex index, const Node& node)
    {
        if (!isGap(m_model, node) || node.track == none)
            return;
        if (!m_model.trace->tracks[node.track].isStream) {
            m_result.path.untraced += node.duration;
        } else if (node.duration >= thresholds::unexplainedWait && !holdsLeftOutWork(node)) {
            m_result.path.unexplained += node.duration;
            m_result.unexplained.push_back(index);
        }
    }

    Nanos& shareOf(OpIndex op)
    {
        if (m_communicates[op])
            return m_result.path.communication;
        return onDevice(op) ? m_result.path.compute : m_result.path.host;
    }

    /// A gap on a thread belongs to the iteration of the op before it, unless the thread slept until a later one.
    void addGap(NodeIndex index, const Node& node)
    {
        const Index iteration = m_model.iterationOf(node.op);
        const Interval replayed{m_times.ends[index] - node.duration, m_times.ends[index], iteration};
        if (const OpIndex op = m_hasDevice ? none : operatorAround(m_model, node);
            op != none && m_model.state.traits(op).aten)
            m_compute.push_back(replayed);
        if (iteration == none || node.start >= m_model.iterations->list[iteration].end)
            return;
        const Nanos end = node.start == noTime ? noTime : node.start + m_model.recordedDuration(index);
        const Nanos beyond = end == noTime ? 0 : std::max<Nanos>(end - m_model.iterations->list[iteration].end, 0);
        if (!m_replayed[iteration].empty())
            m_replayed[iteration].cover(replayed.begin, replayed.end - beyond);
        if (!m_measured[iteration].empty() && node.start != noTime)
            m_measured[iteration].cover(node.start, end - beyond);
    }

    void addOp(NodeIndex index, const Node& node, NodeIndex cause)
    {
        const Index iteration = isBacklog(m_model, node) ? none : m_model.iterationOf(node.op);
        const Interval replayed{m_times.ends[index] - node.duration, m_times.ends[index], iteration};
        if (iteration != none)
            m_replayed[iteration].cover(replayed.begin, replayed.end);
        if (m_communicates[node.op])
            m_communication.push_back(replayed);
        else if (m_hasDevice ? onDevice(node.op) : m_model.state.traits(node.op).aten)
            m_compute.push_back(replayed);
        if (node.start == noTime)
            return;

        const Nanos ownEnd = node.start + m_model.recordedDuration(index);
        const Nanos end = m_model.trace->traits.durationsIncludeChildren ? m_model.recordedEnd(node.op) : ownEnd;
        m_span.cover(node.start, end);
        if (iteration == none)
            coverEarlier(index, ownEnd);
        if (iteration != none)
            m_measured[iteration].cover(node.start, std::max(ownEnd, end));

        // The halves keep the difference of two extreme times from overflowing.
        const Nanos half = driftOf(index) / 2 - driftOf(cause) / 2;
        if (std::abs(half) > std::abs(m_result.divergence / 2)) {
            m_result.divergence = 2 * std::clamp(half, -maxTime, maxTime);
            m_result.diverges = node.op;
        }
    }

    /// How much later than measured a node starts. It may be `none`.
    Nanos driftOf(NodeIndex index) const
    {
        if (index == none || m_graph.node(index).start == noTime)
            return 0;
        const Node& node = m_graph.node(index);
        return m_times.ends[index] - node.duration - (node.start - m_graph.begin);
    }

    void add(Nanos Timing::*field, Index iteration, Nanos length)
    {
        m_result.whole.*field += length;
        if (iteration != none)
            m_result.iterations[iteration].*field += length;
    }

    void addBreakdown()
    {
        flatten(m_compute);
        flatten(m_communication);
        for (const Interval& interval : m_compute)
            add(&Timing::compute, interval.iteration, interval.length());
        for (const Interval& interval : m_communication) {
            Nanos exposed = interval.length();
            auto hiding = std::ranges::upper_bound(m_compute, interval.begin, {}, &Interval::end);
            for (; hiding != m_compute.end() && hiding->begin < interval.end; ++hiding)
                exposed -= std::min(hiding->end, interval.end) - std::max(hiding->begin, interval.begin);
            add(&Timing::communication, interval.iteration, interval.length());
            add(&Timing::exposedCommunication, interval.iteration, exposed);
        }
    }

    const Model& m_model;
    const Graph& m_graph;
    const OpRows& m_ops;
    const Schedule& m_times;
    Replay& m_result;
    ByOp<bool> m_communicates;
    bool m_hasDevice;
    std::vector<Interval> m_measured; ///< By iteration.
    std::vector<Interval> m_replayed; ///< By iteration.
    Nanos m_earlierMeasured = noTime;
    Nanos m_earlierReplayed = 0;
    Interval m_span; ///< Of the ops alone: the length of a gap is fitted, so its end was never measured.
    std::vector<Interval> m_compute;
    std::vector<Interval> m_communication;
};

/// How long the host takes for the iterations by itself.
Nanos replayHostAlone(const Model& model, bool asRecorded, const Progress& progress)
{
    const ByOp<bool> communicates = model.state.communicatingOps();
    const auto durationOf = [&](NodeIndex index) -> Nanos {
        const Node& node = model.graph.node(index);
        if (node.track == none || model.trace->tracks[node.track].isStream || node.op == none)
            return 0;
        if (model.iterationOf(node.op) == none || (node.role == NodeRole::Op && communicates[node.op]))
            return 0;
        return asRecorded ? model.recordedDuration(index) : node.duration;
    };
    return schedule(model.graph, progress, durationOf).length();
}

WaitEvidence countWaits(const Graph& graph)
{
    WaitEvidence counts;
    std::vector<NodeIndex> byTiming;
    ByNode<bool> explained(graph.indexLimit());
    graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge> edges) {
        // An op in a stream repeats the edges of the gap before it.
        if (node.role == NodeRole::CommPart || (node.role == NodeRole::Gap && node.op == none))
            return;
        for (const Edge& edge : edges) {
            const bool isWait = edge.kind == EdgeKind::StreamWait || edge.kind == EdgeKind::HostWait ||
                                edge.kind == EdgeKind::HandOff || edge.kind == EdgeKind::Tensor;
            if (!isWait)
                continue;
            if (edge.origin == EdgeOrigin::Inferred) {
                byTiming.push_back(edge.from);
                continue;
            }
            explained[edge.from] = explained[edge.from] || edge.origin == EdgeOrigin::Program;
            ++(edge.kind == EdgeKind::Tensor        ? counts.tensors
               : edge.origin == EdgeOrigin::Program ? counts.calls
                                                    : counts.recorded);
        }
    });
    counts.timing =
        static_cast<Index>(std::ranges::count_if(byTiming, [&](NodeIndex from) { return !explained[from]; }));
    return counts;
}

} // namespace

Replay replayModel(const Model& model, const Progress& progress)
{
    Replay replay;
    replay.whole.blocked = model.graph.cyclic();
    replay.iterations.assign(model.iterations->list.size(), replay.whole);
    for (std::size_t at = 0; at < model.steps.size(); ++at)
        replay.iterations[at].measured = model.steps[at].length();
    replay.critical.resize(model.state.ops.size());
    if (model.graph.cyclic())
        return replay;

    const Schedule times = schedule(model.graph, progress);
    Figures figures(model, times, replay);
    figures.measure(progress);
    figures.followCriticalPath(progress);
    replay.steps.hostTime = replayHostAlone(model, false, progress);
    replay.steps.recordedHostTime =
        model.state.overridden.empty() ? replay.steps.hostTime : replayHostAlone(model, true, progress);
    replay.waits = countWaits(model.graph);
    return replay;
}

} // namespace tracemend
