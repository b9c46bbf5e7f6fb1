#include "core/graph/builder/StreamChains.h"

#include "core/base/SortedRows.h"
#include "core/graph/rules/GroupOrder.h"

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

StreamChains::StreamChains(BuildContext& build)
    : m_build(build), m_schedule(*build.input.schedule), m_firstBacklog(m_schedule.byTrack.size(), none),
      m_waitsOrCommunicates(m_schedule.byOp.size())
{
    for (const Dependency& wait : build.input.waits->ofDeviceOps)
        m_waitsOrCommunicates[wait.to - m_schedule.deviceBegin] = true;
    for (const Comm& comm : build.input.comms) {
        if (comm.op >= m_schedule.deviceBegin)
            m_waitsOrCommunicates[comm.op - m_schedule.deviceBegin] = true;
    }
    build.state.streams.resize(m_schedule.byTrack.size());
    for (TrackIndex track{0}; track < m_schedule.byTrack.size(); ++track)
        addBacklog(track);
}

void StreamChains::addBacklog(TrackIndex track)
{
    Graph& graph = m_build.graph;
    StreamState& stream = m_build.state.streams[track];
    stream.free = graph.begin;
    m_firstBacklog[track] = graph.indexLimit();
    for (const Nanos end : m_build.input.frame.backlog[track]) {
        if (!stream.last.empty())
            graph.addEdge({stream.last[0], EdgeKind::StreamOrder});
        stream.last = {graph.add({stream.free, end - stream.free, none, none, track, NodeRole::Backlog})};
        stream.free = end;
    }
}

void StreamChains::forEachPart(NodeIndex node, const std::function<void(NodeIndex)>& visit) const
{
    visit(node);
    const Graph& graph = m_build.graph;
    for (; node > 0 && graph.has(node - 1) && graph.node(node - 1).role == NodeRole::CommPart; --node)
        visit(node - 1);
}

Nanos StreamChains::forEachNodeOf(OpIndex op, const std::function<void(NodeIndex)>& visit) const
{
    const Graph& graph = m_build.graph;
    if (const OpIndex standIn = m_build.input.standIn(op); standIn != none) {
        if (graph.nodeOf[standIn] != none)
            forEachPart(graph.nodeOf[standIn], visit);
        return m_schedule.slot(standIn)->end;
    }
    return visitBacklog(m_build.ops[op].track, m_schedule.slot(op)->end, visit);
}

Nanos StreamChains::forEachAwaited(const HostWait& wait, const std::function<void(NodeIndex)>& visit) const
{
    Nanos last = noTime;
    for (const OpIndex op : wait.awaited) {
        const Nanos end = wait.untilStart ? visitBacklog(m_build.ops[op].track, m_schedule.slot(op)->start, visit)
                                          : forEachNodeOf(op, visit);
        last = std::max(last, end);
    }
    return last;
}

Nanos StreamChains::visitBacklog(TrackIndex track, Nanos endedBy, const std::function<void(NodeIndex)>& visit) const
{
    const std::vector<Nanos>& ends = m_build.input.frame.backlog[track];
    const auto ended = static_cast<Index>(std::ranges::upper_bound(ends, endedBy) - ends.begin());
    if (ended == 0)
        return noTime;
    visit(m_firstBacklog[track] + ended - 1);
    return ends[ended - 1];
}

void StreamChains::followGroup(OpIndex op, const std::function<void(const Edge&, Nanos)>& visit) const
{
    for (const Comm& comm : commsOf(m_build.input.comms, op)) {
        const auto previous = m_build.state.groups.find(comm.group);
        if (!takesTurnInGroup(comm) || previous == m_build.state.groups.end())
            continue;
        if (followsInGroup(m_build.ops[op], previous->second.end))
            visit({previous->second.node, EdgeKind::GroupOrder}, previous->second.end);
    }
}

void StreamChains::joinGroup(OpIndex op)
{
    for (const Comm& comm : commsOf(m_build.input.comms, op)) {
        if (takesTurnInGroup(comm))
            m_build.state.groups[comm.group] = {m_build.graph.nodeOf[op], m_build.ops[op].end()};
    }
}

void StreamChains::addInputs()
{
    for (const Edge& edge : m_inputs)
        m_build.graph.addEdge(edge);
}

Nanos StreamChains::gatherWaits(OpIndex op)
{
    Nanos ready = noTime;
    const std::vector<Dependency>& waits = m_build.input.waits->ofDeviceOps;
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
    Graph& graph = m_build.graph;
    const Op& op = m_build.ops[slot.op];
    StreamState& stream = m_build.state.streams[op.track];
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
        comms = commsOf(m_build.input.comms, slot.op).size();
    }

    // Short idle times add up until they are worth a node.
    if (op.timed() && slot.start - ready >= m_build.input.frame.shortTime) {
        addInputs();
        const NodeIndex gap = graph.add({ready, slot.start - ready, none, slot.op, op.track, NodeRole::Gap});
        m_inputs.push_back({gap, EdgeKind::StreamOrder});
        ready = slot.start;
    }

    const OpIndex launcher = m_build.input.keptParent(slot.op);
    const bool followsLauncher = launcher != none && running != none && m_build.ops[launcher].track == slot.thread;
    const auto addNode = [&](const Node& node) {
        addInputs();
        m_build.addControlEdge(launcher, slot.op, EdgeKind::Launch, origin, followsLauncher);
        stream.last.push_back(graph.add(node));
    };
    // A batched kernel has a node for each send and receive. They run side by side, and the last has the time.
    stream.last.clear();
    for (Index part = 0; part + 1 < comms; ++part)
        addNode({op.start, 0, slot.op, OpIndex(part), op.track, NodeRole::CommPart});
    const Nanos duration = takeTurn(stream, op);
    addNode({op.start, duration, slot.op, none, op.track});
    std::ranges::reverse(stream.last);

    graph.nodeOf[slot.op] = stream.last[0];
    if (comms > 0)
        joinGroup(slot.op);
    stream.free = addTime(ready, duration);
}

} // namespace tracemend
