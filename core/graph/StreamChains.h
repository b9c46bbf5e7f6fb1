#pragma once

#include "core/graph/ThreadChain.h"

namespace tracemend {

/// Turns the streams into chains of nodes, as the sweep reaches each launch.
class StreamChains {
public:
    /// Adds the backlog: the work, not exported, that the device was still busy with when the graph begins.
    explicit StreamChains(Sweep& sweep);

    /// Adds a device op. `running` is the host node that ends at its launch, or `none`.
    void add(const DeviceSchedule::Slot& slot, NodeIndex running);

    /// Calls `visit(node)` for the nodes that must end before a device op counts as done, and returns when they did.
    /// An op that is not exported is stood for by the backlog, or by the last exported op ahead of it.
    Nanos forEachNodeOf(OpIndex op, const std::function<void(NodeIndex)>& visit) const;

    /// Adds the edge from the previous collective of its group to the op whose node comes next, if that had ended.
    void followGroup(OpIndex op, const std::function<void(const Edge&)>& visit);

private:
    struct Stream {
        NodeIndex last = none;
        Nanos free = 0;                 ///< When its last node ends in a replay, roughly.
        std::vector<NodeIndex> backlog; ///< In order of time.
    };

    void addBacklog(LaneIndex lane, std::vector<Nanos> ends);
    void addInputs();
    void forEachPart(NodeIndex node, const std::function<void(NodeIndex)>& visit) const;

    Sweep& m_sweep;
    const DeviceSchedule& m_schedule;
    std::vector<Stream> m_streams;
    std::vector<OpIndex> m_standIn; ///< By device op: itself if exported, else the last exported op ahead of it.
    std::vector<bool> m_waitsOrCommunicates;
    std::map<std::string, OpIndex> m_lastOfGroup;
    std::vector<Edge> m_inputs;
};

} // namespace tracemend
