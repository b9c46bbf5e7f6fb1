#include "core/graph/StreamChains.h"

namespace tracemend {

using Slot = DeviceSchedule::Slot;

StreamChains::StreamChains(Sweep& sweep)
    : m_sweep(sweep), m_schedule(sweep.input.schedule), m_streams(m_schedule.byLane.size()),
      m_standIn(m_schedule.byOp.size(), none), m_waitsOrCommunicates(m_schedule.byOp.size())
{
    const GraphInput& input = sweep.input;
    const OpIndex first = m_schedule.deviceBegin;
    std::vector<std::vector<Nanos>> backlogEnds(m_streams.size());
    for (const LaneIndex lane : m_schedule.streams) {
        OpIndex exported = none;
        for (const Slot& slot : m_schedule.byLane[lane]) {
            if (input.scope.kept(slot.op) && exported == none) {
                // The first op may also have waited behind work that the profiler never saw.
                const Slot* ahead = m_schedule.previous(&slot, lane);
                const Nanos delay = slot.start == maxTime ? 0 : slot.start - slot.launched;
                const bool waits = std::ranges::binary_search(input.waits.betweenStreams, slot.op, {}, &Dependency::to);
                if (ahead && ahead->end > slot.launched)
                    backlogEnds[lane].push_back(std::min(ahead->end, slot.start));
                else if (!waits && delay > 100 * microsecond && delay > slot.launched - sweep.graph.begin)
                    backlogEnds[lane].push_back(slot.start);
            }
            exported = input.scope.kept(slot.op) ? slot.op : exported;
            m_standIn[slot.op - first] = exported;
        }
    }
    const auto needEnd = [&](OpIndex op, Nanos waitBegin) {
        if (m_standIn[op - first] == none && m_schedule.slot(op)->end > waitBegin &&
            m_schedule.slot(op)->launched < sweep.graph.begin)
            backlogEnds[sweep.ops[op].lane].push_back(m_schedule.slot(op)->end);
    };
    for (const Dependency& wait : input.waits.betweenStreams) {
        m_waitsOrCommunicates[wait.to - first] = true;
        if (input.scope.kept(wait.to))
            needEnd(wait.from, m_schedule.slot(wait.to)->launched);
    }
    for (const std::vector<HostWait>& waits : input.waits.byLane) {
        for (const HostWait& wait : waits) {
            for (const OpIndex op : wait.awaited)
                needEnd(op, wait.begin);
        }
    }
    for (const Comm& comm : input.state.comms) {
        if (comm.op >= first)
            m_waitsOrCommunicates[comm.op - first] = true;
    }
    for (const LaneIndex lane : m_schedule.streams)
        addBacklog(lane, std::move(backlogEnds[lane]));
}

void StreamChains::addBacklog(LaneIndex lane, std::vector<Nanos> ends)
{
    Stream& stream = m_streams[lane];
    stream.free = m_sweep.graph.begin;
    std::ranges::sort(ends);
    for (const Nanos end : ends) {
        if (end <= stream.free || end == maxTime)
            continue;
        if (stream.last != none)
            m_sweep.graph.addEdge({stream.last, EdgeKind::StreamOrder});
        stream.last = m_sweep.graph.add({stream.free, end - stream.free, none, none, lane, NodeRole::Backlog});
        stream.backlog.push_back(stream.last);
        stream.free = end;
    }
}

void StreamChains::forEachPart(NodeIndex node, const std::function<void(NodeIndex)>& visit) const
{
    visit(node);
    while (node > 0 && m_sweep.graph.nodes[--node].role == NodeRole::CommPart)
        visit(node);
}

Nanos StreamChains::forEachNodeOf(OpIndex op, const std::function<void(NodeIndex)>& visit) const
{
    const Graph& graph = m_sweep.graph;
    if (const OpIndex standIn = m_standIn[op - m_schedule.deviceBegin]; standIn != none) {
        if (graph.nodeOf[standIn] != none)
            forEachPart(graph.nodeOf[standIn], visit);
        return m_schedule.slot(standIn)->end;
    }
    const std::vector<NodeIndex>& backlog = m_streams[m_sweep.ops[op].lane].backlog;
    const auto endOf = [&graph](NodeIndex node) { return graph.nodes[node].start + graph.nodes[node].duration; };
    const auto after = std::ranges::upper_bound(backlog, m_schedule.slot(op)->end, {}, endOf);
    if (after == backlog.begin())
        return noTime;
    visit(*std::prev(after));
    return endOf(*std::prev(after));
}

void StreamChains::followGroup(OpIndex op, const std::function<void(const Edge&)>& visit)
{
    for (const Comm& comm : m_sweep.input.state.commsOf(op)) {
        if (comm.isPointToPoint() || comm.group.empty())
            continue;
        const OpIndex previous = std::exchange(m_lastOfGroup.try_emplace(comm.group, none).first->second, op);
        if (previous == none || previous == op || m_sweep.graph.nodeOf[previous] == none)
            continue;
        if (!m_sweep.ops[op].timed() || m_sweep.ops[previous].end() <= m_sweep.ops[op].start + 2 * microsecond)
            visit({m_sweep.graph.nodeOf[previous], EdgeKind::GroupOrder});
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
    Stream& stream = m_streams[op.lane];
    const EdgeOrigin origin = op.evidence == Evidence::ByHand ? EdgeOrigin::ByHand
                              : op.evidence == Evidence::ExternalId || op.evidence == Evidence::Neighbours
                                  ? EdgeOrigin::Inferred
                                  : EdgeOrigin::Recorded;
    Nanos ready = std::max(stream.free, slot.launched);
    m_inputs.clear();
    if (running != none)
        m_inputs.push_back({running, EdgeKind::Launch, origin});
    if (stream.last != none)
        forEachPart(stream.last, [this](NodeIndex node) { m_inputs.push_back({node, EdgeKind::StreamOrder}); });
    std::size_t parts = 0;
    if (m_waitsOrCommunicates[slot.op - m_schedule.deviceBegin]) {
        const std::vector<Dependency>& waits = m_sweep.input.waits.betweenStreams;
        for (auto wait = std::ranges::lower_bound(waits, slot.op, {}, &Dependency::to);
             wait != waits.end() && wait->to == slot.op; ++wait)
            ready = std::max(ready, forEachNodeOf(wait->from, [&](NodeIndex node) {
                                 m_inputs.push_back({node, EdgeKind::StreamWait, wait->origin});
                             }));
        followGroup(slot.op, [&](const Edge& edge) {
            m_inputs.push_back(edge);
            ready = std::max(ready, m_sweep.ops[graph.nodes[edge.from].op].end());
        });
        parts = m_sweep.input.state.commsOf(slot.op).size();
        // The order of the inputs must not depend on the order of the events in the file.
        std::ranges::stable_sort(m_inputs, {}, &Edge::from);
    }

    // Short idle times add up until they are worth a node.
    if (op.timed() && slot.start - ready >= m_sweep.shortTime) {
        addInputs();
        m_inputs.push_back(
            {graph.add({ready, slot.start - ready, none, slot.op, op.lane, NodeRole::Gap}), EdgeKind::StreamOrder});
        ready = slot.start;
    }
    const OpIndex launcher = m_sweep.keptParent(slot.op);
    for (Index part = 0; part == 0 || part < parts; ++part) {
        const bool last = part + 1 >= parts;
        addInputs();
        m_sweep.addControlEdge(launcher, slot.op, EdgeKind::Launch, origin,
                               launcher != none && running != none && m_sweep.ops[launcher].lane == slot.thread);
        stream.last = graph.add({op.start, last ? op.duration : 0, slot.op, last ? none : part, op.lane,
                                 last ? NodeRole::Op : NodeRole::CommPart});
    }
    graph.nodeOf[slot.op] = stream.last;
    stream.free = addTime(ready, op.duration);
}

} // namespace tracemend
