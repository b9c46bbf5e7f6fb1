#pragma once

#include "core/graph/builder/BuildInput.h"
#include "core/graph/builder/BuildState.h"
#include "core/graph/rules/ThreadHandOffs.h"

#include <deque>

namespace tracemend {

/// What the chains of one build share.
struct BuildContext {
    const Trace& trace;
    const BuildInput& input;
    const OpRows& ops = input.ops;
    Graph graph;
    std::vector<Dependency> lateEdges; ///< Edges from ops that had no node yet when the edge was due.
    BuildState state;

    /// Adds the control edge of the op whose node comes next.
    void addControlEdge(OpIndex parent, OpIndex op, EdgeKind kind, EdgeOrigin origin, bool implied);
};

/// Turns one thread into a chain of nodes, as the build moves through its time.
///
/// An op's node holds the time until its first child, launch or wait. Its later self time joins the node while the
/// sum is short, and becomes a gap node where it occurred otherwise; see operatorAround(). Time spent blocked is in no
/// node at all.
class ThreadChain {
public:
    using Step = ThreadStep;

    /// `number` is its place among the frame's threads.
    ThreadChain(BuildContext& build, Index number);

    Index number() const { return m_number; }
    TrackIndex track() const { return m_track; }
    Step nextStep() const { return m_state.nextStep; }
    Nanos nextTime() const { return m_state.nextTime; }
    /// The op that the next step begins.
    OpIndex nextOp() const { return m_entries[m_entry].op; }
    /// The op that the next step ends.
    OpIndex innermostOp() const { return m_state.open.back().op; }
    const HostWait& nextWait() const { return m_waits[m_wait]; }
    void plan();

    void beginOp();
    void endOp();
    void beginWait(Nanos blockedUntil);
    void endWait();
    /// Makes the next node depend on another.
    void await(const Edge& edge) { m_state.incoming.push_back(edge); }

    std::vector<ThreadState::Transfer>& unawaited() { return m_state.unawaited; }

    /// Remembers where a call that has just ended did so, for the Gloo operator that it queued.
    void noteQueuedCall(OpIndex call);
    /// `none` if the call is still running, or long past.
    NodeIndex lastNodeOfCall(OpIndex call) const;
    /// Accounts for the time up to `time`, and returns the node that ends there.
    NodeIndex nodeAt(Nanos time);
    /// Ends the chain.
    void finish() { flush(); }

    ThreadActivity activity() const;
    /// The latest node that had ended by `time`, with its end, for another thread to follow.
    std::pair<NodeIndex, Nanos> handOver(Nanos time, bool stillWorking);
    /// Skips the time up to `until`, in which the thread was blocked.
    void block(Nanos until);
    void wake(Nanos time) { m_state.busySince = time; }

private:
    bool isTimed(OpIndex op) const;
    bool closesBeforeNextOp() const;
    void planWait();
    bool mayBeWaiting() const;
    void advance(Nanos time);
    void flush();
    NodeIndex append(const Node& node);

    BuildContext& m_build;
    ThreadState& m_state;
    Index m_number;
    TrackIndex m_track;
    Nanos m_lastTime;
    std::span<const CallOrder::Entry> m_entries;
    std::span<const HostWait> m_waits;
    Index m_entry = 0;
    Index m_wait = 0;
};

/// The chains of all threads.
struct Threads {
    explicit Threads(BuildContext& context);

    BuildContext& build;
    std::deque<ThreadChain> chains;
    ByTrack<ThreadChain*> ofTrack;
    ThreadChain* main = nullptr;
    bool usesGloo = false;
};

} // namespace tracemend
