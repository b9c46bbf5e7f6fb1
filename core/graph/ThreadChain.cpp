#include "core/graph/ThreadChain.h"

namespace tracemend {

void Sweep::addControlEdge(OpIndex parent, OpIndex op, EdgeKind kind, EdgeOrigin origin, bool implied)
{
    if (parent == none)
        return;
    if (graph.nodeOf[parent] == none)
        log.lateEdges.push_back({parent, op, kind, origin, true, true});
    else
        graph.addEdge({graph.nodeOf[parent], kind, origin, true, !implied});
}

ThreadChain::ThreadChain(Sweep& sweep, Index number)
    : m_sweep(sweep), m_state(sweep.state.threads[number]), m_number(number), m_lane(sweep.input.frame.threads[number]),
      m_lastTime(sweep.input.frame.lastTimes[number]), m_entries(sweep.input.calls->byLane[m_lane]),
      m_waits(sweep.input.waits->byLane[m_lane])
{
    m_state.cursor = sweep.graph.begin;
    plan();
}

bool ThreadChain::isTimed(OpIndex op) const
{
    return m_sweep.ops[op].timed() && m_sweep.input.fates[op] == Fate::Kept;
}

void ThreadChain::plan()
{
    while (m_entry < m_entries.size() && !m_sweep.input.kept(m_entries[m_entry].op))
        ++m_entry;
    const bool more = m_entry < m_entries.size();
    const Nanos nextStart = more && isTimed(nextOp()) ? m_sweep.ops[nextOp()].start : noTime;
    // An op that was left out may hide that the next one is no child of the open one: its parent tells.
    const bool closes = !m_state.open.empty() && (!more || m_entries[m_entry].depth <= m_state.open.back().depth ||
                                                  (m_sweep.ops[nextOp()].parent != m_state.open.back().op &&
                                                   m_sweep.input.keptParent(nextOp()) != m_state.open.back().op));
    m_state.nextStep = closes ? Step::EndOp : more ? Step::BeginOp : Step::Done;
    m_state.nextTime = !closes               ? nextStart
                       : nextStart == noTime ? m_state.open.back().end
                                             : std::min(m_state.open.back().end, nextStart);
    m_state.nextTime = m_state.nextStep == Step::Done ? maxTime : std::max(m_state.nextTime, m_state.cursor);

    while (!m_state.inWait && m_wait < m_waits.size() && m_waits[m_wait].begin < m_sweep.graph.begin)
        ++m_wait;
    if (m_state.inWait && nextWait().end <= m_state.nextTime) {
        m_state.nextStep = Step::EndWait;
        m_state.nextTime = nextWait().end;
    } else if (!m_state.inWait && m_wait < m_waits.size() &&
               nextWait().begin < std::min(m_state.nextTime, m_lastTime)) {
        m_state.nextStep = Step::BeginWait;
        m_state.nextTime = nextWait().begin;
    }
}

void ThreadChain::advance(Nanos time)
{
    if (time <= m_state.cursor)
        return;
    const Nanos length = time - std::exchange(m_state.cursor, time);
    if (m_state.growing ||
        (m_state.gap == 0 && m_state.open.size() > m_state.settled && length <= m_state.open.back().allowance)) {
        ThreadState::Open& open = m_state.open.back();
        open.allowance -= m_state.growing ? 0 : length;
        m_sweep.graph.edit(open.node).duration = open.duration += length;
    } else {
        m_state.gap += length;
    }
}

NodeIndex ThreadChain::append(const Node& node)
{
    Graph& graph = m_sweep.graph;
    if (m_state.last != none)
        graph.addEdge({m_state.last, EdgeKind::ProgramOrder});
    for (const Edge& edge : m_state.incoming)
        graph.addEdge(edge);
    m_state.incoming.clear();
    m_state.growing = false;
    m_state.beforeLast = m_state.last;
    return m_state.last = graph.add(node);
}

void ThreadChain::flush()
{
    if (m_state.gap > 0)
        m_state.gapsSinceOp.push_back(
            append({m_state.cursor - m_state.gap, m_state.gap, m_state.lastOp, none, m_lane, NodeRole::Gap}));
    m_state.gap = 0;
}

void ThreadChain::beginOp()
{
    const CallOrder::Entry entry = m_entries[m_entry++];
    const Op& op = m_sweep.ops[entry.op];
    const bool timed = isTimed(entry.op);
    const NameTraits traits = m_sweep.trace.names.traits(op.name);
    advance(m_state.nextTime);
    flush();

    const OpIndex parent = m_state.open.empty() ? m_sweep.input.keptParent(entry.op) : m_state.open.back().op;
    const EdgeOrigin origin =
        op.parent != m_sweep.trace.ops[entry.op].parent ? EdgeOrigin::ByHand : EdgeOrigin::Recorded;
    m_sweep.addControlEdge(parent, entry.op, EdgeKind::Call, origin,
                           parent != none && m_sweep.ops[parent].lane == m_lane);
    const Nanos start = timed ? op.start : noTime;
    const Nanos duration = op.timed() ? 0 : op.duration;
    const NodeIndex node = append({start, duration, entry.op, none, m_lane});
    m_sweep.graph.nodeOf[entry.op] = node;
    for (const NodeIndex gap : m_state.gapsSinceOp)
        m_sweep.graph.edit(gap).next = entry.op;
    m_state.gapsSinceOp.clear();
    m_state.lastOp = entry.op;
    if (op.isRoot())
        return;

    // A transfer's node is what a simulator replaces by its own model, so all of its time belongs there.
    const Nanos allowance = !timed ? 0 : traits.gloo ? maxTime : 2 * m_sweep.input.frame.shortTime;
    m_state.open.push_back({entry.op, node, entry.depth, start, timed ? op.end() : noTime, duration, allowance,
                            traits.backward, traits.aten || traits.gloo});
    m_state.growing = timed;
    m_state.timedOpen += timed ? 1 : 0;
    m_state.backwardOpen += traits.backward ? 1 : 0;
    m_state.serves = m_state.serves || (m_state.timedOpen == 1 && (traits.backward || traits.gloo));
    m_state.started = m_state.started || timed;
}

void ThreadChain::endOp()
{
    advance(m_state.nextTime);
    m_state.timedOpen -= m_state.open.back().end != noTime ? 1 : 0;
    m_state.backwardOpen -= m_state.open.back().backward ? 1 : 0;
    m_state.open.pop_back();
    m_state.settled = std::min(m_state.settled, m_state.open.size());
    m_state.growing = false;
}

void ThreadChain::block(Nanos until)
{
    flush();
    if (until > m_state.cursor) {
        m_state.cursor = until;
        m_state.growing = false;
        m_state.settled = m_state.open.size();
    }
}

void ThreadChain::beginWait(Nanos blockedUntil)
{
    advance(m_state.nextTime);
    block(std::min(blockedUntil, nextWait().end));
    m_state.inWait = true;
}

void ThreadChain::endWait()
{
    advance(m_state.nextTime);
    m_state.inWait = false;
    ++m_wait;
}

NodeIndex ThreadChain::nodeAt(Nanos time)
{
    advance(time);
    flush();
    m_state.growing = false;
    m_state.started = true;
    return m_state.last;
}

bool ThreadChain::mayBeWaiting() const
{
    return !m_state.inWait && (m_state.open.empty() || !m_state.open.back().neverWaits);
}

std::pair<NodeIndex, Nanos> ThreadChain::handOver(Nanos time, bool stillWorking)
{
    if (m_state.growing && !mayBeWaiting())
        return {m_state.beforeLast, m_state.open.back().start};
    if (stillWorking && m_state.growing)
        advance(time);
    flush();
    m_state.growing = false;
    return {m_state.last, m_state.cursor};
}

} // namespace tracemend
