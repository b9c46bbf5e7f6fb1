#include "core/graph/Replay.h"

namespace tracemend {
namespace {

struct Interval {
    Nanos begin = maxTime;
    Nanos end = -maxTime;
    Index iteration = none;

    void cover(Nanos from, Nanos to)
    {
        begin = std::min(begin, from);
        end = std::max(end, to);
    }
    Nanos length() const { return end < begin ? 0 : end - begin; }
};

/// Sorts intervals and trims each to what the earlier ones do not cover.
void flatten(std::vector<Interval>& intervals)
{
    if (!std::ranges::is_sorted(intervals, {}, &Interval::begin))
        std::ranges::stable_sort(intervals, {}, &Interval::begin);
    Nanos covered = 0;
    for (Interval& interval : intervals) {
        interval.begin = std::max(interval.begin, covered);
        covered = interval.end = std::max(interval.end, interval.begin);
    }
}

class Replayer {
public:
    Replayer(const Repaired& state, const Graph& graph, const Iterations& iterations, const Scope& scope)
        : m_state(state), m_graph(graph), m_iterations(iterations), m_scope(scope), m_finish(graph.indexLimit()),
          m_communicates(state.ops.size()), m_measured(iterations.list.size() + 1),
          m_replayed(iterations.list.size() + 1), m_hasDevice(Books::exported(scope.books.device) > 0)
    {
        m_result.iterations.resize(iterations.list.size());
        for (const Comm& comm : state.comms)
            m_communicates[comm.op] = true;
    }

    Replay run(std::vector<bool>& critical)
    {
        m_graph.forEachInOrder(
            [this](NodeIndex index, const Node& node, std::span<const Edge> edges) { visit(index, node, edges); });
        for (std::size_t at = 0; at < m_result.iterations.size(); ++at) {
            m_result.iterations[at].measured = m_measured[at].length();
            m_result.iterations[at].replayed = m_replayed[at].length();
        }
        m_span.begin = m_graph.begin == noTime ? m_span.begin : std::min(m_span.begin, m_graph.begin);
        m_result.whole.measured = m_span.length();
        addBreakdown();
        followCriticalPath(critical);
        return std::move(m_result);
    }

private:
    NodeIndex latestInput(std::span<const Edge> edges) const
    {
        NodeIndex latest = none;
        for (const Edge& edge : edges)
            latest = latest == none || m_finish[edge.from] > m_finish[latest] ? edge.from : latest;
        return latest;
    }

    bool onDevice(const Node& node) const { return node.op >= m_state.trace.deviceBegin; }

    void visit(NodeIndex index, const Node& node, std::span<const Edge> edges)
    {
        const NodeIndex cause = latestInput(edges);
        const Nanos start = cause == none ? 0 : m_finish[cause];
        const Nanos finish = m_finish[index] = addTime(start, node.duration);
        m_result.whole.replayed = std::max(m_result.whole.replayed, finish);
        const bool gapOnThread = node.role == NodeRole::Gap && node.op != none;
        if (node.role != NodeRole::Op && !gapOnThread)
            return;
        const Index iteration = onDevice(node) ? m_scope.deviceIterations[node.op - m_state.trace.deviceBegin]
                                               : m_iterations.ofHostOp[node.op];
        const std::size_t slot = std::min<std::size_t>(iteration, m_measured.size() - 1);
        if (m_replayed[slot].begin != maxTime || !gapOnThread)
            m_replayed[slot].cover(start, finish);
        if (node.start != noTime && (!gapOnThread || m_measured[slot].begin != maxTime))
            m_measured[slot].cover(node.start, node.start + node.duration);
        if (gapOnThread)
            return;
        if (m_communicates[node.op])
            m_communication.push_back({start, finish, iteration});
        else if (m_hasDevice ? onDevice(node) : m_state.traits(node.op).aten)
            m_compute.push_back({start, finish, iteration});
        if (node.start == noTime)
            return;
        const Nanos end = m_state.trace.kind == TraceKind::Et ? node.start + node.duration : m_state.ops[node.op].end();
        m_measured[slot].cover(node.start, end);
        m_span.cover(node.start, end);
        const Nanos drift = start - (node.start - m_graph.begin);
        const bool follows = cause != none && m_graph.node(cause).start != noTime;
        const Nanos inherited =
            follows ? m_finish[cause] - m_graph.node(cause).duration - (m_graph.node(cause).start - m_graph.begin) : 0;
        if (const Nanos step = drift / 2 - inherited / 2; std::abs(step) > std::abs(m_result.divergence) / 2) {
            m_result.divergence = 2 * step;
            m_result.diverges = node.op;
        }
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

    void followCriticalPath(std::vector<bool>& critical)
    {
        CriticalPath& path = m_result.path;
        const auto last = std::ranges::max_element(m_finish);
        for (auto index = static_cast<NodeIndex>(last - m_finish.begin()); last != m_finish.end() && index != none;
             index = latestInput(m_graph.edgesTo(index))) {
            const Node& node = m_graph.node(index);
            const bool isOp = node.role == NodeRole::Op &&
                              (m_state.trace.kind != TraceKind::Et || m_state.ops[node.op].kind != OpKind::Filler);
            Nanos& share = !isOp                     ? path.gaps
                           : m_communicates[node.op] ? path.communication
                           : onDevice(node)          ? path.compute
                                                     : path.host;
            share = addTime(share, node.duration);
            ++path.nodes;
            if (isOp)
                critical[node.op] = true;
        }
    }

    const Repaired& m_state;
    const Graph& m_graph;
    const Iterations& m_iterations;
    const Scope& m_scope;
    std::vector<Nanos> m_finish;
    std::vector<bool> m_communicates;
    std::vector<Interval> m_measured; ///< By iteration; the last is for ops that are in none.
    std::vector<Interval> m_replayed;
    Interval m_span; ///< Of the ops alone: the length of a gap is adjusted, so its end was never measured.
    std::vector<Interval> m_compute;
    std::vector<Interval> m_communication;
    bool m_hasDevice;
    Replay m_result;
};

} // namespace

Replay replayGraph(const Repaired& state, const Graph& graph, const Iterations& iterations, const Scope& scope,
                   std::vector<bool>& critical)
{
    critical.assign(state.ops.size(), false);
    if (graph.cyclic())
        return {{}, std::vector<Timing>(iterations.list.size()), {}};
    return Replayer(state, graph, iterations, scope).run(critical);
}

} // namespace tracemend
