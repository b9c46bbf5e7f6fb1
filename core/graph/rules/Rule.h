#pragma once

#include "core/graph/rules/CallOrder.h"
#include "core/graph/rules/CurrentStreams.h"
#include "core/graph/rules/PendingWaits.h"
#include "core/graph/rules/Repeats.h"
#include "core/graph/rules/Thresholds.h"
#include "core/graph/rules/WaitCalls.h"
#include "core/graph/rules/Waits.h"

namespace tracemend {

using Slot = DeviceSchedule::Slot;

/// What a rule may look at, and where it puts the waits that it finds. Each rule has its own.
class Rule {
public:
    const Repaired& state;
    const CallOrder& calls;
    const DeviceSchedule& schedule;
    const Iterations& iterations;
    const WaitCalls& waitCalls;
    const CurrentStreams& current;
    const Repeats& repeats;
    const PendingWaits& streamsWaitFor; ///< What the rules for streams found. It is empty while they run.
    const Trace& trace = state.trace;
    Repeats::Memo memo;

    std::vector<Dependency> ofDeviceOps;
    std::vector<PendingWaits::Entry> pending;
    std::vector<Dependency> ofOperators;
    std::vector<HostWait> ofThreads;
    std::vector<std::pair<OpIndex, Nanos>> earlierEnds;

    TrackIndex streamOf(const Slot* slot) const { return state.ops[slot->op].track; }
    CallRole roleOf(const Call& call) const { return trace.names.traits(call.name).role; }

    /// Calls `visit(index, call)` for each timed call in a role.
    template <typename Visit>
    void forEachCall(CallRole role, Visit visit) const
    {
        for (CallIndex index{0}; index < trace.calls.size(); ++index) {
            if (const Call& call = trace.calls[index]; roleOf(call) == role && call.start != noTime)
                visit(index, call);
        }
    }

    /// Makes `to` wait for `from`. Returns false, and adds nothing, if either is null, if they share a stream, or if
    /// the times contradict it.
    bool addStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin, EdgeKind kind = EdgeKind::StreamWait);

    /// Whether addStreamWait() would add it.
    bool allowsStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin) const;
    /// Whether the times allow a wait here, and at each repeat of this place.
    bool fitsEverywhere(const Slot* from, const Slot* to);
    /// Adds a wait that the program does not state, if it fits everywhere.
    bool guessStreamWait(const Slot* from, const Slot* to, EdgeOrigin origin);
    /// The op, unless a repeat of this place shows that a call did not wait for it. It may be null.
    const Slot* unlessRefuted(const Slot* awaited, Nanos resumed);
    /// Makes a call wait for those of `awaited` that are not null and that the times allow.
    void addHostWait(const Call& call, const std::vector<const Slot*>& awaited, EdgeOrigin origin);
    /// Whether the times allow that a call waited for an op, which may be null.
    bool couldAwait(const Call& call, const Slot* slot) const;
    /// The op that ended last while a call was running, or null.
    const Slot* endedDuring(const Call& call) const;
    /// The last op that each stream had been given when a call began. Some may be null.
    std::vector<const Slot*> lastOfEachStream(const Call& call) const;
};

} // namespace tracemend
