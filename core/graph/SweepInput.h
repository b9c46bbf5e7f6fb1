#pragma once

#include "core/graph/CallOrder.h"
#include "core/graph/Scope.h"
#include "core/graph/Waits.h"

namespace tracemend {

/// All that a sweep reads and a repair can change. It shares its large tables with the model.
///
/// The sweep consumes several sequences side by side: the calls and the waits of each thread, and then the launches.
struct SweepInput {
    /// What bears on every step.
    struct Frame {
        Nanos begin = noTime;
        Nanos shortTime = 0; ///< Less than this is not worth a gap node.
        std::vector<LaneIndex> threads;
        std::vector<Nanos> lastTimes; ///< By thread: later waits do not count.
        Index main = 0;               ///< The thread that starts first.
        /// By lane: the ends of the work, not exported, that the device was still busy with at the beginning.
        std::vector<std::vector<Nanos>> backlog;

        bool operator==(const Frame&) const = default;
    };

    Column<Op> ops;
    std::vector<Comm> comms;
    std::vector<Fate> fates;
    std::shared_ptr<const CallOrder> calls;
    std::shared_ptr<const DeviceSchedule> schedule;
    std::shared_ptr<const Waits> waits;
    std::vector<OpIndex> standIns; ///< By device op.
    Frame frame;

    bool kept(OpIndex op) const { return fates[op] <= Fate::Clipped; }
    /// The nearest op around this one that is exported, or `none`.
    OpIndex keptParent(OpIndex op) const;
    /// A device op itself if it is exported, else the last exported op ahead of it in its stream, or `none`.
    OpIndex standIn(OpIndex op) const { return standIns[op - schedule->deviceBegin]; }
    /// The length of all sequences together.
    std::size_t length() const;
};

/// O(n).
SweepInput gatherInput(const Repaired& state, const Scope& scope, std::shared_ptr<const CallOrder> calls,
                       std::shared_ptr<const DeviceSchedule> schedule, std::shared_ptr<const Waits> waits);

/// The stretch of a sequence in which a sweep would see anything new.
struct Change {
    Index first = none;
    Index oldEnd = 0;
    Index newEnd = 0;
};

/// One change for each sequence of two inputs with the same frame. O(n), and little where threads are untouched.
std::vector<Change> findChanges(const SweepInput& before, const SweepInput& after);

} // namespace tracemend
