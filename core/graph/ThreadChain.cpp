#include "core/graph/ThreadChain.h"

namespace tracemend {

OpIndex Sweep::keptParent(OpIndex op) const
{
    constexpr int reach = 256; // bounds a loop of dropped parents, and the cost of a deep one
    OpIndex parent = ops[op].parent;
    for (int step = 0; parent != none && !input.scope.kept(parent); ++step)
        parent = step < reach ? ops[parent].parent : none;
    return parent;
}

void Sweep::addControlEdge(OpIndex parent, OpIndex op, EdgeKind kind, EdgeOrigin origin, bool implied)
{
    if (parent == none)
        return;
    if (graph.nodeOf[parent] == none)
        lateEdges.push_back({parent, op, kind, origin, true, true});
    else
        graph.addEdge({graph.nodeOf[parent], kind, origin, true, !implied});
}

ThreadChain::ThreadChain(Sweep& sweep, LaneIndex lane)
    : m_sweep(sweep), m_lane(lane), m_entries(sweep.input.calls.byLane[lane]), m_waits(sweep.input.waits.byLane[lane]),
      m_cursor(sweep.graph.begin)
{
}

bool ThreadChain::isTimed(OpIndex op) const
{
    return m_sweep.ops[op].timed() && m_sweep.input.scope.fates[op] == Fate::Kept;
}

void ThreadChain::endAt(Nanos time)
{
    m_lastTime = std::max(m_lastTime, time);
}

void ThreadChain::plan()
{
    while (m_entry < m_entries.size() && !m_sweep.input.scope.kept(m_entries[m_entry].op))
        ++m_entry;
    const bool more = m_entry < m_entries.size();
    const Nanos nextStart = more && isTimed(nextOp()) ? m_sweep.ops[nextOp()].start : noTime;
    // An op that was left out may hide that the next one is no child of the open one: its parent tells.
    const bool closes =
        !m_open.empty() &&
        (!more || m_entries[m_entry].depth <= m_open.back().depth ||
         (m_sweep.ops[nextOp()].parent != m_open.back().op && m_sweep.keptParent(nextOp()) != m_open.back().op));
    m_nextStep = closes ? Step::EndOp : more ? Step::BeginOp : Step::Done;
    m_nextTime = !closes ? nextStart : nextStart == noTime ? m_open.back().end : std::min(m_open.back().end, nextStart);
    m_nextTime = m_nextStep == Step::Done ? maxTime : std::max(m_nextTime, m_cursor);

    while (!m_inWait && m_wait < m_waits.size() && m_waits[m_wait].begin < m_sweep.graph.begin)
        ++m_wait;
    if (m_inWait && nextWait().end <= m_nextTime) {
        m_nextStep = Step::EndWait;
        m_nextTime = nextWait().end;
    } else if (!m_inWait && m_wait < m_waits.size() && nextWait().begin < std::min(m_nextTime, m_lastTime)) {
        m_nextStep = Step::BeginWait;
        m_nextTime = nextWait().begin;
    }
}

void ThreadChain::advance(Nanos time)
{
    if (time <= m_cursor)
        return;
    const Nanos length = time - std::exchange(m_cursor, time);
    if (m_growing) {
        m_sweep.graph.nodes[m_last].duration += length;
    } else if (m_gap == 0 && m_open.size() > m_settled && length <= m_open.back().allowance) {
        m_open.back().allowance -= length;
        m_sweep.graph.nodes[m_open.back().node].duration += length;
    } else {
        m_gap += length;
    }
}

NodeIndex ThreadChain::append(const Node& node)
{
    Graph& graph = m_sweep.graph;
    if (m_last != none)
        graph.addEdge({m_last, EdgeKind::ProgramOrder});
    for (const Edge& edge : m_incoming)
        graph.addEdge(edge);
    m_incoming.clear();
    m_growing = false;
    m_beforeLast = m_last;
    return m_last = graph.add(node);
}

void ThreadChain::flush()
{
    if (m_gap > 0)
        m_gapsSinceOp.push_back(append({m_cursor - m_gap, m_gap, m_lastOp, none, m_lane, NodeRole::Gap}));
    m_gap = 0;
}

void ThreadChain::beginOp()
{
    const CallOrder::Entry entry = m_entries[m_entry++];
    const Op& op = m_sweep.ops[entry.op];
    const bool timed = isTimed(entry.op);
    const NameTraits traits = m_sweep.input.state.trace.names.traits(op.name);
    advance(m_nextTime);
    flush();

    const OpIndex parent = m_open.empty() ? m_sweep.keptParent(entry.op) : m_open.back().op;
    const EdgeOrigin origin =
        op.parent != m_sweep.input.state.trace.ops[entry.op].parent ? EdgeOrigin::ByHand : EdgeOrigin::Recorded;
    m_sweep.addControlEdge(parent, entry.op, EdgeKind::Call, origin,
                           parent != none && m_sweep.ops[parent].lane == m_lane);
    const NodeIndex node = append({timed ? op.start : noTime, op.timed() ? 0 : op.duration, entry.op, none, m_lane});
    m_sweep.graph.nodeOf[entry.op] = node;
    for (const NodeIndex gap : m_gapsSinceOp)
        m_sweep.graph.nodes[gap].next = entry.op;
    m_gapsSinceOp.clear();
    m_lastOp = entry.op;
    if (op.isRoot())
        return;

    // A transfer's node is what a simulator replaces by its own model, so all of its time belongs there.
    const Nanos allowance = !timed ? 0 : traits.gloo ? maxTime : 2 * m_sweep.shortTime;
    m_open.push_back({entry.op, node, entry.depth, timed ? op.end() : noTime, allowance, traits});
    m_growing = timed;
    m_timedOpen += timed ? 1 : 0;
    m_backwardOpen += traits.backward ? 1 : 0;
    m_serves = m_serves || (m_timedOpen == 1 && (traits.backward || traits.gloo));
    m_started = m_started || timed;
}

void ThreadChain::endOp()
{
    advance(m_nextTime);
    m_timedOpen -= m_open.back().end != noTime ? 1 : 0;
    m_backwardOpen -= m_open.back().traits.backward ? 1 : 0;
    m_open.pop_back();
    m_settled = std::min(m_settled, m_open.size());
    m_growing = false;
}

void ThreadChain::block(Nanos until)
{
    flush();
    if (until > m_cursor) {
        m_cursor = until;
        m_growing = false;
        m_settled = m_open.size();
    }
}

void ThreadChain::beginWait(Nanos blockedUntil)
{
    advance(m_nextTime);
    block(std::min(blockedUntil, nextWait().end));
    m_inWait = true;
}

void ThreadChain::endWait()
{
    advance(m_nextTime);
    m_inWait = false;
    ++m_wait;
}

NodeIndex ThreadChain::nodeAt(Nanos time)
{
    advance(time);
    flush();
    m_growing = false;
    m_started = true;
    return m_last;
}

bool ThreadChain::mayBeWaiting() const
{
    return !m_inWait && (m_open.empty() || !(m_open.back().traits.aten || m_open.back().traits.gloo));
}

std::pair<NodeIndex, Nanos> ThreadChain::handOver(Nanos time, bool stillWorking)
{
    if (m_growing && !mayBeWaiting())
        return {m_beforeLast, m_sweep.graph.nodes[m_last].start};
    if (stillWorking && m_growing)
        advance(time);
    flush();
    m_growing = false;
    return {m_last, m_cursor};
}

} // namespace tracemend
