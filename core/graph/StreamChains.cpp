#include "core/graph/StreamChains.h"

namespace tracemend {

using Slot = DeviceSchedule::Slot;

StreamChains::StreamChains(Sweep& sweep)
    : m_sweep(sweep), m_schedule(*sweep.input.schedule), m_firstBacklog(m_schedule.byLane.size(), none),
      m_waitsOrCommunicates(m_schedule.byOp.size())
{
    for (const Dependency& wait : sweep.input.waits->betweenStreams)
        m_waitsOrCommunicates[wait.to - m_schedule.deviceBegin] = true;
    for (const Comm& comm : sweep.input.comms) {
        if (comm.op >= m_schedule.deviceBegin)
            m_waitsOrCommunicates[comm.op - m_schedule.deviceBegin] = true;
    }
    sweep.state.streams.resize(m_schedule.byLane.size());
    for (LaneIndex lane = 0; lane < m_schedule.byLane.size(); ++lane)
        addBacklog(lane);
}

void StreamChains::addBacklog(LaneIndex lane)
{
    Graph& graph = m_sweep.graph;
    StreamState& stream = m_sweep.state.streams[lane];
    stream.free = graph.begin;
    m_firstBacklog[lane] = graph.indexLimit();
    for (const Nanos end : m_sweep.input.frame.backlog[lane]) {
        if (!stream.last.empty())
            graph.addEdge({stream.last[0], EdgeKind::StreamOrder});
        stream.last = {graph.add({stream.free, end - stream.free, none, none, lane, NodeRole::Backlog})};
        stream.free = end;
    }
}

void StreamChains::forEachPart(NodeIndex node, const std::function<void(NodeIndex)>& visit) const
{
    visit(node);
    while (node > 0 && m_sweep.graph.has(--node) && m_sweep.graph.node(node).role == NodeRole::CommPart)
        visit(node);
}

Nanos StreamChains::forEachNodeOf(OpIndex op, const std::function<void(NodeIndex)>& visit) const
{
    const Graph& graph = m_sweep.graph;
    if (const OpIndex standIn = m_sweep.input.standIn(op); standIn != none) {
        if (graph.nodeOf[standIn] != none)
            forEachPart(graph.nodeOf[standIn], visit);
        return m_schedule.slot(standIn)->end;
    }
    const LaneIndex lane = m_sweep.ops[op].lane;
    const std::vector<Nanos>& ends = m_sweep.input.frame.backlog[lane];
    const auto ended = static_cast<Index>(std::ranges::upper_bound(ends, m_schedule.slot(op)->end) - ends.begin());
    if (ended == 0)
        return noTime;
    visit(m_firstBacklog[lane] + ended - 1);
    return ends[ended - 1];
}

void StreamChains::followGroup(OpIndex op, const std::function<void(const Edge&, Nanos)>& visit) const
{
    for (const Comm& comm : commsOf(m_sweep.input.comms, op)) {
        const auto previous = m_sweep.state.groups.find(comm.group);
        if (comm.isPointToPoint() || previous == m_sweep.state.groups.end())
            continue;
        if (!m_sweep.ops[op].timed() || previous->second.end <= m_sweep.ops[op].start + 2 * microsecond)
            visit({previous->second.node, EdgeKind::GroupOrder}, previous->second.end);
    }
}

void StreamChains::joinGroup(OpIndex op)
{
    for (const Comm& comm : commsOf(m_sweep.input.comms, op)) {
        if (!comm.isPointToPoint() && !comm.group.empty())
            m_sweep.state.groups[comm.group] = {m_sweep.graph.nodeOf[op], m_sweep.ops[op].end()};
    }
}

void StreamChains::addInputs()
{
    for (const Edge& edge : m_inputs)
        m_sweep.graph.addEdge(edge);
}

void StreamChains::add(const Slot& slot, NodeIndex running)
{
    Graph& graph = m_sweep.graph;
    const Op& op = m_sweep.ops[slot.op];
    StreamState& stream = m_sweep.state.streams[op.lane];
    const EdgeOrigin origin = op.evidence == Evidence::ByHand ? EdgeOrigin::ByHand
                              : op.evidence == Evidence::ExternalId || op.evidence == Evidence::Neighbours
                                  ? EdgeOrigin::Inferred
                                  : EdgeOrigin::Recorded;
    Nanos ready = std::max(stream.free, slot.launched);
    m_inputs.clear();
    if (running != none)
        m_inputs.push_back({running, EdgeKind::Launch, origin});
    for (const NodeIndex node : stream.last)
        m_inputs.push_back({node, EdgeKind::StreamOrder});
    std::size_t parts = 0;
    if (m_waitsOrCommunicates[slot.op - m_schedule.deviceBegin]) {
        const std::vector<Dependency>& waits = m_sweep.input.waits->betweenStreams;
        for (auto wait = std::ranges::lower_bound(waits, slot.op, {}, &Dependency::to);
             wait != waits.end() && wait->to == slot.op; ++wait)
            ready = std::max(ready, forEachNodeOf(wait->from, [&](NodeIndex node) {
                                 m_inputs.push_back({node, EdgeKind::StreamWait, wait->origin});
                             }));
        followGroup(slot.op, [&](const Edge& edge, Nanos end) {
            m_inputs.push_back(edge);
            ready = std::max(ready, end);
        });
        parts = commsOf(m_sweep.input.comms, slot.op).size();
        // The order of the inputs must not depend on the order of the events in the file.
        std::ranges::stable_sort(m_inputs, {}, &Edge::from);
    }

    // Short idle times add up until they are worth a node.
    if (op.timed() && slot.start - ready >= m_sweep.input.frame.shortTime) {
        addInputs();
        m_inputs.push_back(
            {graph.add({ready, slot.start - ready, none, slot.op, op.lane, NodeRole::Gap}), EdgeKind::StreamOrder});
        ready = slot.start;
    }
    const OpIndex launcher = m_sweep.input.keptParent(slot.op);
    stream.last.clear();
    for (Index part = 0; part == 0 || part < parts; ++part) {
        const bool last = part + 1 >= parts;
        addInputs();
        m_sweep.addControlEdge(launcher, slot.op, EdgeKind::Launch, origin,
                               launcher != none && running != none && m_sweep.ops[launcher].lane == slot.thread);
        stream.last.push_back(graph.add({op.start, last ? op.duration : 0, slot.op, last ? none : part, op.lane,
                                         last ? NodeRole::Op : NodeRole::CommPart}));
    }
    std::ranges::reverse(stream.last);
    graph.nodeOf[slot.op] = stream.last[0];
    if (parts > 0)
        joinGroup(slot.op);
    stream.free = addTime(ready, op.duration);
}

} // namespace tracemend
