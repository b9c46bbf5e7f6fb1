#include "core/graph/Replay.h"

#include "core/base/Parallel.h"

#include <numeric>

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

/// What some nodes cover of one iteration, as measured or as replayed.
struct Extent {
    Interval ops;       ///< From the first op on, with the gaps that follow it.
    Interval earlyGaps; ///< They count only if an earlier stretch has an op.

    void coverGap(Nanos from, Nanos to) { (ops.begin == maxTime ? earlyGaps : ops).cover(from, to); }
    void append(const Extent& later)
    {
        if (ops.begin != maxTime)
            ops.cover(later.earlyGaps.begin, later.earlyGaps.end);
        ops.cover(later.ops.begin, later.ops.end);
    }
};

/// The figures of a stretch of the export. Stretches are tallied in parallel, and added up in order.
struct Tally {
    struct OfIteration {
        Extent measured;
        Extent replayed;
    };
    std::map<Index, OfIteration> iterations;
    Interval span; ///< Of the ops alone: the length of a gap is adjusted, so its end was never measured.
    std::vector<Interval> compute;
    std::vector<Interval> communication;
    OpIndex diverges = none;
    Nanos halfDivergence = 0;

    void noteDivergence(OpIndex op, Nanos half)
    {
        if (std::abs(half) > std::abs(halfDivergence)) {
            halfDivergence = half;
            diverges = op;
        }
    }
    void append(Tally later)
    {
        for (const auto& [iteration, extents] : later.iterations) {
            iterations[iteration].measured.append(extents.measured);
            iterations[iteration].replayed.append(extents.replayed);
        }
        span.cover(later.span.begin, later.span.end);
        compute.insert(compute.end(), later.compute.begin(), later.compute.end());
        communication.insert(communication.end(), later.communication.begin(), later.communication.end());
        noteDivergence(later.diverges, later.halfDivergence);
    }
};

class Replayer {
public:
    Replayer(const Repaired& state, const Graph& graph, Finishes finishes, const Iterations& iterations,
             const Scope& scope)
        : m_state(state), m_graph(graph), m_iterations(iterations), m_scope(scope),
          m_finishes(finishes.times ? std::move(finishes) : findFinishes(graph)), m_communicates(state.ops.size()),
          m_hasDevice(Books::exported(scope.books.device) > 0)
    {
        m_result.iterations.resize(iterations.list.size());
        for (const Comm& comm : state.comms)
            m_communicates[comm.op] = true;
    }

    Replay run(std::vector<bool>& critical)
    {
        m_result.whole.replayed = m_finishes.last == none ? 0 : m_finishes.times[m_finishes.last];
        constexpr Index stretch = 32'768;
        std::vector<Tally> tallies((m_graph.size() + stretch - 1) / stretch);
        parallelFor(1 + tallies.size(), [&](std::size_t task) {
            if (task == 0)
                return followCriticalPath(critical);
            const Index first = static_cast<Index>(task - 1) * stretch;
            tallies[task - 1] = tally(m_graph.nodesAt(first, first + std::min(stretch, m_graph.size() - first)));
        });
        m_finishes = {}; // before the intervals are copied, which is the peak of a repair's memory
        Tally all;
        all.compute.reserve(std::transform_reduce(tallies.begin(), tallies.end(), std::size_t{0}, std::plus(),
                                                  [](const Tally& each) { return each.compute.size(); }));
        for (Tally& each : tallies)
            all.append(std::move(each));
        for (Index at = 0; at < m_result.iterations.size(); ++at) {
            m_result.iterations[at].measured = all.iterations[at].measured.ops.length();
            m_result.iterations[at].replayed = all.iterations[at].replayed.ops.length();
        }
        all.span.begin = m_graph.begin == noTime ? all.span.begin : std::min(all.span.begin, m_graph.begin);
        m_result.whole.measured = all.span.length();
        m_result.diverges = all.diverges;
        m_result.divergence = 2 * all.halfDivergence;
        addBreakdown(all.compute, all.communication);
        return std::move(m_result);
    }

private:
    bool onDevice(const Node& node) const { return node.op >= m_state.trace.deviceBegin; }

    Tally tally(const std::vector<NodeIndex>& nodes) const
    {
        Tally sum;
        auto current = sum.iterations.try_emplace(none).first;
        for (std::size_t at = 0; at < nodes.size(); ++at) {
            m_state.ops.prefetch(m_graph.node(nodes[std::min(at + lookAhead, nodes.size() - 1)]).op);
            const NodeIndex index = nodes[at];
            const Node& node = m_graph.node(index);
            const bool gapOnThread = node.role == NodeRole::Gap && node.op != none;
            if (node.role != NodeRole::Op && !gapOnThread)
                continue;
            const Index iteration = onDevice(node) ? m_scope.deviceIterations[node.op - m_state.trace.deviceBegin]
                                                   : m_iterations.ofHostOp[node.op];
            if (current->first != iteration)
                current = sum.iterations.try_emplace(iteration).first;
            const Interval replayed{m_finishes.startOf(index), m_finishes.times[index], iteration};
            if (gapOnThread) {
                current->second.replayed.coverGap(replayed.begin, replayed.end);
                if (node.start != noTime)
                    current->second.measured.coverGap(node.start, node.start + node.duration);
                continue;
            }
            current->second.replayed.ops.cover(replayed.begin, replayed.end);
            if (m_communicates[node.op])
                sum.communication.push_back(replayed);
            else if (m_hasDevice ? onDevice(node) : m_state.traits(node.op).aten)
                sum.compute.push_back(replayed);
            if (node.start == noTime)
                continue;
            const Nanos ownEnd = node.start + node.duration;
            const Nanos end = m_state.trace.kind == TraceKind::Et ? ownEnd : m_state.ops[node.op].end();
            current->second.measured.ops.cover(node.start, std::max(ownEnd, end));
            sum.span.cover(node.start, end);
            sum.noteDivergence(node.op, drift(node, replayed.begin) / 2 - inheritedDrift(m_finishes.causes[index]) / 2);
        }
        return sum;
    }

    /// How much later than measured a node starts.
    Nanos drift(const Node& node, Nanos start) const { return start - (node.start - m_graph.begin); }

    Nanos inheritedDrift(NodeIndex cause) const
    {
        const Node* node = cause == none ? nullptr : &m_graph.node(cause);
        return node && node->start != noTime ? drift(*node, m_finishes.times[cause] - node->duration) : 0;
    }

    void add(Nanos Timing::*field, Index iteration, Nanos length)
    {
        m_result.whole.*field += length;
        if (iteration != none)
            m_result.iterations[iteration].*field += length;
    }

    void addBreakdown(std::vector<Interval>& compute, std::vector<Interval>& communication)
    {
        flatten(compute);
        flatten(communication);
        for (const Interval& interval : compute)
            add(&Timing::compute, interval.iteration, interval.length());
        for (const Interval& interval : communication) {
            Nanos exposed = interval.length();
            auto hiding = std::ranges::upper_bound(compute, interval.begin, {}, &Interval::end);
            for (; hiding != compute.end() && hiding->begin < interval.end; ++hiding)
                exposed -= std::min(hiding->end, interval.end) - std::max(hiding->begin, interval.begin);
            add(&Timing::communication, interval.iteration, interval.length());
            add(&Timing::exposedCommunication, interval.iteration, exposed);
        }
    }

    void followCriticalPath(std::vector<bool>& critical)
    {
        CriticalPath path;
        for (NodeIndex index = m_finishes.last; index != none; index = m_finishes.causes[index]) {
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
        m_result.path = path;
    }

    const Repaired& m_state;
    const Graph& m_graph;
    const Iterations& m_iterations;
    const Scope& m_scope;
    Finishes m_finishes;
    std::vector<bool> m_communicates;
    bool m_hasDevice;
    Replay m_result;
};

} // namespace

Replay replayGraph(const Repaired& state, const Graph& graph, Finishes finishes, const Iterations& iterations,
                   const Scope& scope, std::vector<bool>& critical)
{
    critical.assign(state.ops.size(), false);
    if (graph.cyclic())
        return {{}, std::vector<Timing>(iterations.list.size()), {}};
    return Replayer(state, graph, std::move(finishes), iterations, scope).run(critical);
}

} // namespace tracemend
