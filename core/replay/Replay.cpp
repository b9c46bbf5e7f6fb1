#include "core/replay/Replay.h"

#include "core/replay/RunGraph.h"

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
    Figures(const Model& model, const NodeTimes& times, Replay& result)
        : m_model(model), m_graph(model.graph), m_ops(model.state.ops), m_times(times), m_result(result),
          m_communicates(model.state.communicatingOps()), m_hasDevice(Books::exported(model.scope.books.device) > 0),
          m_measured(result.iterations.size()), m_replayed(result.iterations.size())
    {
    }

    void measure(const Progress& progress)
    {
        m_graph.forEachNodeInOrder([&](NodeIndex index, const Node& node, std::span<const Edge> edges) {
            progress.check();
            if (node.role == NodeRole::Op)
                addOp(index, node, m_times.causeAmong(edges));
            else if (node.role == NodeRole::Gap && node.op != none)
                addGap(index, node);
        });
        for (std::size_t at = 0; at < m_result.iterations.size(); ++at) {
            m_result.iterations[at].measured = m_measured[at].length();
            m_result.iterations[at].replayed = m_replayed[at].length();
        }
        if (m_graph.begin != noTime)
            m_span.begin = std::min(m_span.begin, m_graph.begin);
        m_result.whole.measured = m_span.length();
        m_result.whole.replayed = m_times.length();
        addBreakdown();
    }

    void followCriticalPath(const Progress& progress)
    {
        for (NodeIndex index = m_times.last; index != none; index = m_times.causeAmong(m_graph.edgesTo(index))) {
            progress.check();
            const Node& node = m_graph.node(index);
            const bool isOp = node.role == NodeRole::Op && m_ops[node.op].kind != OpKind::Filler;
            Nanos& share = isOp ? shareOf(node.op) : m_result.path.gaps;
            share = addTime(share, node.duration);
            ++m_result.path.nodes;
            if (isOp)
                m_result.critical[node.op] = true;
        }
    }

private:
    bool onDevice(OpIndex op) const { return op >= m_model.trace->deviceBegin; }

    Nanos& shareOf(OpIndex op)
    {
        if (m_communicates[op])
            return m_result.path.communication;
        return onDevice(op) ? m_result.path.compute : m_result.path.host;
    }

    /// A gap on a thread belongs to the iteration of the op before it.
    void addGap(NodeIndex index, const Node& node)
    {
        const Index iteration = m_model.iterationOf(node.op);
        if (iteration == none)
            return;
        if (!m_replayed[iteration].empty())
            m_replayed[iteration].cover(m_times.ends[index] - node.duration, m_times.ends[index]);
        if (!m_measured[iteration].empty() && node.start != noTime)
            m_measured[iteration].cover(node.start, node.start + node.duration);
    }

    void addOp(NodeIndex index, const Node& node, NodeIndex cause)
    {
        const Index iteration = m_model.iterationOf(node.op);
        const Interval replayed{m_times.startAfter(cause), m_times.ends[index], iteration};
        if (iteration != none)
            m_replayed[iteration].cover(replayed.begin, replayed.end);
        if (m_communicates[node.op])
            m_communication.push_back(replayed);
        else if (m_hasDevice ? onDevice(node.op) : m_model.state.traits(node.op).aten)
            m_compute.push_back(replayed);
        if (node.start == noTime)
            return;

        const Nanos ownEnd = node.start + node.duration;
        const Nanos end = m_model.trace->traits.durationsIncludeChildren ? m_ops[node.op].end() : ownEnd;
        m_span.cover(node.start, end);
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
    const NodeTimes& m_times;
    Replay& m_result;
    ByOp<bool> m_communicates;
    bool m_hasDevice;
    std::vector<Interval> m_measured; ///< By iteration.
    std::vector<Interval> m_replayed; ///< By iteration.
    Interval m_span; ///< Of the ops alone: the length of a gap is fitted, so its end was never measured.
    std::vector<Interval> m_compute;
    std::vector<Interval> m_communication;
};

} // namespace

Replay replayModel(const Model& model, const Progress& progress)
{
    Replay replay;
    replay.whole.blocked = model.graph.cyclic();
    replay.iterations.assign(model.iterations->list.size(), replay.whole);
    replay.critical.resize(model.state.ops.size());
    if (model.graph.cyclic())
        return replay;

    const NodeTimes times = runGraph(model.graph, durationsOf(model.graph), progress);
    Figures figures(model, times, replay);
    figures.measure(progress);
    figures.followCriticalPath(progress);
    return replay;
}

} // namespace tracemend
