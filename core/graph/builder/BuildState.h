#pragma once

#include "core/graph/Graph.h"

namespace tracemend {

// What a build carries from one step to the next.

enum class ThreadStep : std::uint8_t { EndWait, EndOp, BeginOp, BeginWait, Done };

struct ThreadState {
    struct Open {
        OpIndex op = none;
        NodeIndex node = none;
        Index depth = 0;
        Nanos start = noTime;
        Nanos end = noTime;  ///< noTime for a scope with no time of its own.
        Nanos duration = 0;  ///< Of its node, so far.
        Nanos allowance = 0; ///< How much more self time its node may take.
        bool backward = false;
        bool neverWaits = false;
        bool works = false; ///< It is an operator, whose self time is work.
        bool waits = false; ///< It is there to wait, as `wait_tensor` is.
    };
    /// A Gloo operator that this thread called, and whose result it has not needed yet.
    struct Transfer {
        NodeIndex node = none;
        Nanos end = 0;
        bool blocksCaller = false;
    };

    Nanos cursor = noTime; ///< All time before it is accounted for,
    Nanos gap = 0;         ///< of which this much, at its end, has no node yet.
    ThreadStep nextStep = ThreadStep::Done;
    Nanos nextTime = 0;
    bool inWait = false;
    std::vector<Open> open;
    Index timedOpen = 0;
    Index backwardOpen = 0;
    std::size_t settled = 0; ///< The open ops below this have seen a wait, so their nodes take no more time.
    bool growing = false;    ///< The last node is an op's, and nothing has happened in it yet.
    NodeIndex last = none;
    NodeIndex beforeLast = none;
    OpIndex lastOp = none;
    std::vector<NodeIndex> gapsSinceOp;
    std::vector<Edge> incoming;
    std::vector<Transfer> unawaited;
    std::vector<std::pair<OpIndex, NodeIndex>> queuedCalls; ///< Its last calls of Gloo, each with its last node.
    bool started = false;
    bool serves = false;
    bool runsCollectives = false;
    Nanos busySince = noTime;
};

struct StreamState {
    std::vector<NodeIndex> last; ///< The nodes of its last op, last first.
    Nanos measuredEnd = noTime;  ///< The latest end of its ops so far.
    Nanos free = 0;              ///< When they end in a replay, roughly.
};

/// The last collective of a process group.
struct GroupState {
    NodeIndex node = none;
    Nanos end = 0;
};

struct BuildState {
    std::vector<ThreadState> threads;
    ByTrack<StreamState> streams;
    std::map<std::string, GroupState> groups;
    std::vector<Index> active; ///< The threads that ran last, latest first.
};

} // namespace tracemend
