#include "core/graph/Tally.h"

namespace tracemend {

void Tally::Extent::append(const Extent& later)
{
    if (ops.begin != maxTime)
        ops.cover(later.earlyGaps.begin, later.earlyGaps.end);
    ops.cover(later.ops.begin, later.ops.end);
}

void Tally::noteDivergence(OpIndex op, Nanos half)
{
    if (std::abs(half) > std::abs(halfDivergence)) {
        halfDivergence = half;
        diverges = op;
    }
}

void Tally::append(const Tally& later)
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

void CriticalPath::append(const CriticalPath& other)
{
    for (const auto share :
         {&CriticalPath::host, &CriticalPath::compute, &CriticalPath::communication, &CriticalPath::gaps})
        this->*share = addTime(this->*share, other.*share);
    nodes += other.nodes;
}

Tallier::Tallier(const ReplayInput& input, const Finishes& finishes)
    : m_state(input.state), m_graph(input.graph), m_iterations(input.iterations), m_scope(input.scope),
      m_finishes(finishes), m_communicates(m_state.ops.size()), m_hasDevice(input.hasDevice())
{
    for (const Comm& comm : m_state.comms)
        m_communicates[comm.op] = true;
}

Tally Tallier::tally(const std::vector<NodeIndex>& nodes) const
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
        const NodeIndex cause = m_finishes.causeAmong(m_graph.edgesTo(index));
        const Interval replayed{cause == none ? 0 : m_finishes.endOf(cause), m_finishes.endOf(index), iteration};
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
        sum.noteDivergence(node.op, drift(node, replayed.begin) / 2 - inheritedDrift(cause) / 2);
    }
    sum.compute.shrink_to_fit();
    return sum;
}

/// How much later than measured a node starts.
Nanos Tallier::drift(const Node& node, Nanos start) const
{
    return start - (node.start - m_graph.begin);
}

Nanos Tallier::inheritedDrift(NodeIndex cause) const
{
    const Node* node = cause == none ? nullptr : &m_graph.node(cause);
    return node && node->start != noTime ? drift(*node, m_finishes.endOf(cause) - node->duration) : 0;
}

void Tallier::follow(NodeIndex entry, Passage& passage) const
{
    const NodeIndex first = Graph::firstOfPage(entry >> Graph::pageBits);
    CriticalPath& path = passage.path;
    NodeIndex index = passage.entry = entry;
    for (; index != none && index - first < Graph::pageSize; index = m_finishes.causeAmong(m_graph.edgesTo(index))) {
        const Node& node = m_graph.node(index);
        const bool isOp = node.role == NodeRole::Op &&
                          (m_state.trace.kind != TraceKind::Et || m_state.ops[node.op].kind != OpKind::Filler);
        Nanos& share = !isOp                     ? path.gaps
                       : m_communicates[node.op] ? path.communication
                       : onDevice(node)          ? path.compute
                                                 : path.host;
        share = addTime(share, node.duration);
        ++path.nodes;
        passage.ops[index - first] = isOp;
    }
    passage.exit = index;
}

std::vector<bool> pagesTalliedOtherwise(const ReplayInput& before, const ReplayInput& after)
{
    const bool all =
        before.hasDevice() != after.hasDevice() || before.graph.begin != after.graph.begin ||
        (&before.iterations != &after.iterations && before.iterations.ofHostOp != after.iterations.ofHostOp) ||
        !std::ranges::equal(before.state.comms, after.state.comms, {}, &Comm::op, &Comm::op);
    std::vector<bool> pages(after.graph.pageCount(), all);
    const auto mark = [&](OpIndex op) {
        if (const NodeIndex node = after.graph.nodeOf[op]; node != none)
            pages[node >> Graph::pageBits] = true;
    };
    after.state.ops.forEachDifference(before.state.ops, mark);
    for (Index at = 0; at < after.scope.deviceIterations.size(); ++at) {
        if (before.scope.deviceIterations[at] != after.scope.deviceIterations[at])
            mark(after.state.trace.deviceBegin + at);
    }
    return pages;
}

} // namespace tracemend
