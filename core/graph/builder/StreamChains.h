#pragma once

#include "core/graph/builder/ThreadChain.h"

namespace tracemend {

/// Turns the streams into chains of nodes, as the build reaches each launch.
class StreamChains {
public:
    /// Adds the backlog: the work, not exported, that the device was still busy with when the graph begins.
    explicit StreamChains(BuildContext& build);

    /// Adds a device op. `running` is the host node that ends at its launch, or `none`.
    void add(const DeviceSchedule::Slot& slot, NodeIndex running);

    /// Calls `visit(node)` for the nodes that must end before a device op counts as done, and returns when they did.
    /// An op that is not exported is stood for by the backlog, or by the last exported op ahead of it.
    Nanos forEachNodeOf(OpIndex op, const std::function<void(NodeIndex)>& visit) const;

    /// The same for all that a thread waits for.
    Nanos forEachAwaited(const HostWait& wait, const std::function<void(NodeIndex)>& visit) const;
    /// Calls `visit(edge, end)` for the previous collective of an op's group, if that had ended when the op began.
    void followGroup(OpIndex op, const std::function<void(const Edge&, Nanos)>& visit) const;
    /// Makes an op that has its node the last collective of its group.
    void joinGroup(OpIndex op);

private:
    void addBacklog(TrackIndex track);
    Nanos visitBacklog(TrackIndex track, Nanos endedBy, const std::function<void(NodeIndex)>& visit) const;
    /// Adds what an op waits for to `m_inputs`, and returns when the last of it ended.
    Nanos gatherWaits(OpIndex op);
    void addInputs();
    void forEachPart(NodeIndex node, const std::function<void(NodeIndex)>& visit) const;

    BuildContext& m_build;
    const DeviceSchedule& m_schedule;
    ByTrack<NodeIndex> m_firstBacklog;
    std::vector<bool> m_waitsOrCommunicates;
    std::vector<Edge> m_inputs;
};

} // namespace tracemend
