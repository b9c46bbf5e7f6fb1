#include "core/graph/builder/ThreadChain.h"

#include "core/graph/rules/Thresholds.h"

namespace tracemend {

void BuildContext::addControlEdge(OpIndex parent, OpIndex op, EdgeKind kind, EdgeOrigin origin, bool implied)
{
    if (parent == none)
        return;
    if (graph.nodeOf[parent] == none)
        lateEdges.push_back({parent, op, kind, origin, true, true});
    else
        graph.addEdge({graph.nodeOf[parent], kind, origin, true, !implied});
}

Threads::Threads(BuildContext& context) : build(context), ofTrack(context.trace.tracks.size())
{
    const auto isGloo = [this](const Comm& comm) { return build.trace.names.traits(build.ops[comm.op].name).gloo; };
    usesGloo = std::ranges::any_of(build.trace.comms, isGloo);
}

ThreadChain::ThreadChain(BuildContext& build, Index number)
    : m_build(build), m_state(build.state.threads[number]), m_number(number),
      m_track(build.input.frame.threads[number]), m_lastTime(build.input.frame.lastTimes[number]),
      m_entries(build.input.calls->byTrack[m_track]), m_waits(build.input.waits->ofThreads[m_track])
{
    m_state.cursor = build.graph.begin;
    plan();
}

bool ThreadChain::isTimed(OpIndex op) const
{
    return m_build.ops[op].timed() && m_build.input.statuses[op] == ExportStatus::Kept;
}

/// Whether the innermost open op ends before the next op begins.
bool ThreadChain::closesBeforeNextOp() const
{
    if (m_state.open.empty())
        return false;
    const ThreadState::Open& open = m_state.open.back();
    if (m_entry == m_entries.size() || m_entries[m_entry].depth <= open.depth)
        return true;
    // An op that was left out may hide that the next one is no child of the open one: its parent tells.
    return m_build.ops[nextOp()].parent != open.op && m_build.input.keptParent(nextOp()) != open.op;
}

void ThreadChain::plan()
{
    while (m_entry < m_entries.size() && !m_build.input.kept(nextOp()))
        ++m_entry;
    const bool more = m_entry < m_entries.size();
    const Nanos nextStart = more && isTimed(nextOp()) ? m_build.ops[nextOp()].start : noTime;

    if (closesBeforeNextOp()) {
        const Nanos end = m_state.open.back().end;
        m_state.nextStep = Step::EndOp;
        m_state.nextTime = nextStart == noTime ? end : std::min(end, nextStart);
    } else {
        m_state.nextStep = more ? Step::BeginOp : Step::Done;
        m_state.nextTime = more ? nextStart : maxTime;
    }
    m_state.nextTime = std::max(m_state.nextTime, m_state.cursor);
    planWait();
}

/// Makes the beginning or the end of a wait the next step, if that comes first.
void ThreadChain::planWait()
{
    if (m_state.inWait) {
        if (nextWait().end <= m_state.nextTime) {
            m_state.nextStep = Step::EndWait;
            m_state.nextTime = nextWait().end;
        }
        return;
    }
    while (m_wait < m_waits.size() && nextWait().begin < m_build.graph.begin)
        ++m_wait;
    if (m_wait < m_waits.size() && nextWait().begin < std::min(m_state.nextTime, m_lastTime)) {
        m_state.nextStep = Step::BeginWait;
        m_state.nextTime = nextWait().begin;
    }
}

void ThreadChain::advance(Nanos time)
{
    if (time <= m_state.cursor)
        return;
    const Nanos length = time - m_state.cursor;
    m_state.cursor = time;

    const bool joinsLate =
        m_state.gap == 0 && m_state.open.size() > m_state.settled && length <= m_state.open.back().allowance;
    if (!m_state.growing && !joinsLate) {
        m_state.gap += length;
        return;
    }
    ThreadState::Open& open = m_state.open.back();
    if (!m_state.growing)
        open.allowance -= length;
    open.duration += length;
    m_build.graph.edit(open.node).duration = open.duration;
}

NodeIndex ThreadChain::append(const Node& node)
{
    Graph& graph = m_build.graph;
    if (m_state.last != none)
        graph.addEdge({m_state.last, EdgeKind::ProgramOrder});
    for (const Edge& edge : m_state.incoming)
        graph.addEdge(edge);
    m_state.incoming.clear();
    m_state.growing = false;
    m_state.beforeLast = m_state.last;
    m_state.last = graph.add(node);
    return m_state.last;
}

void ThreadChain::flush()
{
    if (m_state.gap > 0)
        m_state.gapsSinceOp.push_back(append({m_state.cursor - m_state.gap, m_state.gap, m_state.lastOp, none, m_track,
                                              NodeRole::Gap, !m_state.open.empty() && m_state.open.back().works}));
    m_state.gap = 0;
}

void ThreadChain::beginOp()
{
    const CallOrder::Entry entry = m_entries[m_entry++];
    const Op& op = m_build.ops[entry.op];
    const bool timed = isTimed(entry.op);
    const NameTraits traits = m_build.trace.names.traits(op.name);
    advance(m_state.nextTime);
    flush();

    const OpIndex parent = m_state.open.empty() ? m_build.input.keptParent(entry.op) : m_state.open.back().op;
    const EdgeOrigin origin = op.reparented ? EdgeOrigin::ByHand : EdgeOrigin::Recorded;
    m_build.addControlEdge(parent, entry.op, EdgeKind::Call, origin,
                           parent != none && m_build.ops[parent].track == m_track);
    const Nanos start = timed ? op.start : noTime;
    const Nanos duration = op.timed() ? 0 : op.duration;
    const NodeIndex node = append({start, duration, entry.op, none, m_track});
    m_build.graph.nodeOf[entry.op] = node;
    for (const NodeIndex gap : m_state.gapsSinceOp)
        m_build.graph.edit(gap).next = entry.op;
    m_state.gapsSinceOp.clear();
    m_state.lastOp = entry.op;
    if (op.isRoot())
        return;

    // Whatever calls a collective may go on to wait for it.
    if (traits.commCall) {
        for (ThreadState::Open& open : m_state.open)
            open.neverWaits = false;
    }
    const bool isLeaf = m_entry == m_entries.size() || m_entries[m_entry].depth <= entry.depth;
    m_state.runsCollectives |= traits.gloo && !traits.glooTransfer;

    // A transfer's node is what a simulator replaces by its own model, so all of its time belongs there.
    const Nanos allowance = !timed        ? 0
                            : traits.gloo ? maxTime
                                          : thresholds::joinedSelfTime * m_build.input.frame.shortTime;
    m_state.open.push_back({entry.op, node, entry.depth, start,
                            !timed        ? noTime
                            : traits.gloo ? m_build.input.endOf(entry.op)
                                          : op.end(),
                            duration, allowance, traits.backward, neverWaits(op, traits, isLeaf), timed && op.works(),
                            traits.waits && !traits.backward});
    m_state.growing = timed;
    m_state.timedOpen += timed ? 1 : 0;
    m_state.backwardOpen += traits.backward ? 1 : 0;
    m_state.serves = m_state.serves || (m_state.timedOpen == 1 && (traits.backward || traits.gradient || traits.gloo));
    m_state.started = m_state.started || timed;
}

void ThreadChain::endOp()
{
    advance(m_state.nextTime);
    // No node may hold both the work of an operator and time outside it.
    const bool returnsToWork = m_state.open.size() > 1 && m_state.open[m_state.open.size() - 2].works;
    if ((m_state.open.back().works || returnsToWork) && m_state.gap >= m_build.input.frame.shortTime)
        flush();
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

void ThreadChain::noteQueuedCall(OpIndex call)
{
    constexpr std::size_t mostQueued = 64;
    if (m_state.queuedCalls.size() == mostQueued)
        m_state.queuedCalls.erase(m_state.queuedCalls.begin());
    m_state.queuedCalls.emplace_back(call, m_state.last);
}

NodeIndex ThreadChain::lastNodeOfCall(OpIndex call) const
{
    const auto found = std::ranges::find(m_state.queuedCalls, call, &std::pair<OpIndex, NodeIndex>::first);
    return found == m_state.queuedCalls.end() ? none : found->second;
}

NodeIndex ThreadChain::nodeAt(Nanos time)
{
    advance(time);
    flush();
    m_state.growing = false;
    m_state.started = true;
    return m_state.last;
}

ThreadActivity ThreadChain::activity() const
{
    return {.idleSince = m_state.cursor,
            .busySince = m_state.busySince,
            .isMain = m_number == m_build.input.frame.main,
            .started = m_state.started,
            .inOperator = m_state.timedOpen > 0,
            .inBackward = m_state.backwardOpen > 0,
            .serves = m_state.serves,
            .inWaitingOperator = !m_state.open.empty() && m_state.open.back().waits,
            .runsCollectives = m_state.runsCollectives,
            .mayBeWaiting = mayBeWaiting()};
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
