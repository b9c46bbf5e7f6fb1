#include "core/graph/sweep/StreamChains.h"

#include "core/base/SortedRows.h"
#include "core/dependencies/rules/GroupOrder.h"

namespace tracemend {

namespace {

using Slot = DeviceSchedule::Slot;

/// Kernels may overlap in one stream. Returns the part of an op that follows those before it.
Nanos takeTurn(StreamState& stream, const Op& op)
{
    const bool isMeasured = op.timed() && !op.estimated && !op.edited;
    const Nanos overlap = isMeasured && stream.measuredEnd > op.start ? stream.measuredEnd - op.start : 0;
    stream.measuredEnd = isMeasured ? std::max(stream.measuredEnd, op.end()) : noTime;
    return std::max<Nanos>(op.duration - overlap, 0);
}

EdgeOrigin originOfLaunch(const Op& op)
{
    if (op.evidence == Evidence::ByHand)
        return EdgeOrigin::ByHand;
    const bool inferred = op.evidence == Evidence::ExternalId || op.evidence == Evidence::LaunchOrder ||
                          op.evidence == Evidence::Neighbours;
    return inferred ? EdgeOrigin::Inferred : EdgeOrigin::Recorded;
}

} // namespace

StreamChains::StreamChains(Sweep& sweep)
    : m_sweep(sweep), m_schedule(*sweep.input.schedule), m_firstBacklog(m_schedule.byLane.size(), none),
      m_waitsOrCommunicates(m_schedule.byOp.size())
{
    for (const Dependency& wait : sweep.input.waits->ofDeviceOps)
        m_waitsOrCommunicates[wait.to - m_schedule.deviceBegin] = true;
    for (const Comm& comm : sweep.input.comms) {
        if (comm.op >= m_schedule.deviceBegin)
            m_waitsOrCommunicates[comm.op - m_schedule.deviceBegin] = true;
    }
    sweep.state.streams.resize(m_schedule.byLane.size());
    for (LaneIndex lane{0}; lane < m_schedule.byLane.size(); ++lane)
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
    const Graph& graph = m_sweep.graph;
    for (; node > 0 && graph.has(node - 1) && graph.node(node - 1).role == NodeRole::CommPart; --node)
        visit(node - 1);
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
        if (!takesTurnInGroup(comm) || previous == m_sweep.state.groups.end())
            continue;
        if (followsInGroup(m_sweep.ops[op], previous->second.end))
            visit({previous->second.node, EdgeKind::GroupOrder}, previous->second.end);
    }
}

void StreamChains::joinGroup(OpIndex op)
{
    for (const Comm& comm : commsOf(m_sweep.input.comms, op)) {
        if (takesTurnInGroup(comm))
            m_sweep.state.groups[comm.group] = {m_sweep.graph.nodeOf[op], m_sweep.ops[op].end()};
    }
}

void StreamChains::addInputs()
{
    for (const Edge& edge : m_inputs)
        m_sweep.graph.addEdge(edge);
}

Nanos StreamChains::gatherWaits(OpIndex op)
{
    Nanos ready = noTime;
    const std::vector<Dependency>& waits = m_sweep.input.waits->ofDeviceOps;
    for (const Dependency& wait : rowsWith(waits, op, &Dependency::to)) {
        const Nanos end = forEachNodeOf(wait.from, [&](NodeIndex node) {
            m_inputs.push_back({node, wait.kind, wait.origin});
        });
        ready = std::max(ready, end);
    }
    followGroup(op, [&](const Edge& edge, Nanos end) {
        m_inputs.push_back(edge);
        ready = std::max(ready, end);
    });
    // The order of the inputs must not depend on the order of the events in the file.
    std::ranges::stable_sort(m_inputs, {}, &Edge::from);
    return ready;
}

void StreamChains::add(const Slot& slot, NodeIndex running)
{
    Graph& graph = m_sweep.graph;
    const Op& op = m_sweep.ops[slot.op];
    StreamState& stream = m_sweep.state.streams[op.lane];
    const EdgeOrigin origin = originOfLaunch(op);

    m_inputs.clear();
    if (running != none)
        m_inputs.push_back({running, EdgeKind::Launch, origin});
    for (const NodeIndex node : stream.last)
        m_inputs.push_back({node, EdgeKind::StreamOrder});
    Nanos ready = std::max(stream.free, slot.launched);
    std::size_t comms = 0;
    if (m_waitsOrCommunicates[slot.op - m_schedule.deviceBegin]) {
        ready = std::max(ready, gatherWaits(slot.op));
        comms = commsOf(m_sweep.input.comms, slot.op).size();
    }

    // Short idle times add up until they are worth a node.
    if (op.timed() && slot.start - ready >= m_sweep.input.frame.shortTime) {
        addInputs();
        const NodeIndex gap = graph.add({ready, slot.start - ready, none, slot.op, op.lane, NodeRole::Gap});
        m_inputs.push_back({gap, EdgeKind::StreamOrder});
        ready = slot.start;
    }

    const OpIndex launcher = m_sweep.input.keptParent(slot.op);
    const bool followsLauncher = launcher != none && running != none && m_sweep.ops[launcher].lane == slot.thread;
    const auto addNode = [&](const Node& node) {
        addInputs();
        m_sweep.addControlEdge(launcher, slot.op, EdgeKind::Launch, origin, followsLauncher);
        stream.last.push_back(graph.add(node));
    };
    // A batched kernel has a node for each send and receive. They run side by side, and the last has the time.
    stream.last.clear();
    for (Index part = 0; part + 1 < comms; ++part)
        addNode({op.start, 0, slot.op, OpIndex(part), op.lane, NodeRole::CommPart});
    const Nanos duration = takeTurn(stream, op);
    addNode({op.start, duration, slot.op, none, op.lane});
    std::ranges::reverse(stream.last);

    graph.nodeOf[slot.op] = stream.last[0];
    if (comms > 0)
        joinGroup(slot.op);
    stream.free = addTime(ready, duration);
}

} // namespace tracemend
