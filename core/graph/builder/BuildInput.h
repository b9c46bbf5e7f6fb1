#pragma once

#include "core/graph/builder/GraphBuilder.h"

namespace tracemend {

/// How far up an exported parent is looked for. This bounds a loop of dropped parents, and the cost of a deep one.
inline constexpr int parentReach = 256;

/// All that a build reads. It shares its large tables with the model.
struct BuildInput {
    /// What bears on every step.
    struct Frame {
        Nanos begin = noTime;
        Nanos shortTime = 0; ///< Less than this is not worth a gap node.
        std::vector<TrackIndex> threads;
        std::vector<Nanos> lastTimes; ///< By thread: later waits do not count.
        Index main = 0;               ///< The thread that starts first.
        /// The ends of the work, not exported, that the device was still busy with at the beginning.
        ByTrack<std::vector<Nanos>> backlog;
    };

    const OpRows& ops;
    const std::vector<Comm>& comms;
    const ByOp<ExportStatus>& statuses;
    std::shared_ptr<const CallOrder> calls;
    std::shared_ptr<const DeviceSchedule> schedule;
    std::shared_ptr<const Waits> waits;
    std::vector<OpIndex> standIns; ///< By device op.
    Frame frame;

    bool kept(OpIndex op) const { return statuses[op] <= ExportStatus::Clipped; }
    /// The nearest op around this one that is exported, or `none`.
    OpIndex keptParent(OpIndex op) const;
    /// A device op itself if it is exported, else the last exported op ahead of it in its stream, or `none`.
    OpIndex standIn(OpIndex op) const { return standIns[op - schedule->deviceBegin]; }
    /// When a timed op on the host ends in the graph.
    Nanos endOf(OpIndex op) const { return waits->endOf(op, ops); }
};

/// O(n).
BuildInput gatherInput(const Repaired& state, const Scope& scope, const Dependencies& dependencies);

} // namespace tracemend
