#pragma once

#include "core/graph/BuildGraph.h"

namespace tracemend {

/// What the chains of one sweep share.
struct Sweep {
    const GraphInput& input;
    const Column<Op>& ops;
    Graph graph;
    std::vector<Dependency> lateEdges; ///< Edges from ops that had no node yet when the edge was due.
    Nanos shortTime = 0;               ///< Less than this is not worth a gap node.

    /// The nearest op around this one that is exported, or `none`.
    OpIndex keptParent(OpIndex op) const;
    /// Adds the control edge of the op whose node comes next.
    void addControlEdge(OpIndex parent, OpIndex op, EdgeKind kind, EdgeOrigin origin, bool implied);
};

/// Turns one thread into a chain of nodes, as the sweep moves through its time.
///
/// An op's node holds the time until its first child, launch or wait. Its later self time joins the node while the
/// sum is short, and becomes a gap node where it occurred otherwise. Time spent blocked is in no node at all.
class ThreadChain {
public:
    enum class Step : std::uint8_t { EndWait, EndOp, BeginOp, BeginWait, Done };

    ThreadChain(Sweep& sweep, LaneIndex lane);

    LaneIndex lane() const { return m_lane; }
    Step nextStep() const { return m_nextStep; }
    Nanos nextTime() const { return m_nextTime; }
    /// The op that the next step begins.
    OpIndex nextOp() const { return m_entries[m_entry].op; }
    const HostWait& nextWait() const { return m_waits[m_wait]; }
    /// Takes no more notice of waits from this time on.
    void endAt(Nanos time);
    void plan();

    void beginOp();
    void endOp();
    void beginWait(Nanos blockedUntil);
    void endWait();
    /// Makes the next node depend on another.
    void await(const Edge& edge) { m_incoming.push_back(edge); }

    /// Accounts for the time up to `time`, and returns the node that ends there.
    NodeIndex nodeAt(Nanos time);
    /// Ends the chain.
    void finish() { flush(); }

    /// Since when the thread has been silent, and whether that could be a wait for another thread.
    Nanos silentSince() const { return m_cursor; }
    bool mayBeWaiting() const;
    bool inAnyOp() const { return m_timedOpen > 0; }
    bool started() const { return m_started; }
    bool inBackward() const { return m_backwardOpen > 0; }
    /// Whether it does work for other threads: the autograd engine's, or Gloo's.
    bool serves() const { return m_serves; }
    /// When it last woke up.
    Nanos busySince() const { return m_busySince; }
    /// The latest node that had ended by `time`, with its end, for another thread to follow.
    std::pair<NodeIndex, Nanos> handOver(Nanos time, bool stillWorking);
    /// Skips the time up to `until`, in which the thread was blocked.
    void block(Nanos until);
    void wake(Nanos time) { m_busySince = time; }

private:
    struct Open {
        OpIndex op = none;
        NodeIndex node = none;
        Index depth = 0;
        Nanos end = noTime;  ///< noTime for a scope with no time of its own.
        Nanos allowance = 0; ///< How much more self time its node may take.
        NameTraits traits;
    };

    bool isTimed(OpIndex op) const;
    void advance(Nanos time);
    void flush();
    NodeIndex append(const Node& node);

    Sweep& m_sweep;
    LaneIndex m_lane;
    std::span<const CallOrder::Entry> m_entries;
    std::span<const HostWait> m_waits;
    std::size_t m_entry = 0;
    std::size_t m_wait = 0;
    bool m_inWait = false;
    Step m_nextStep = Step::Done;
    Nanos m_nextTime = 0;
    Nanos m_lastTime = noTime;

    std::vector<Open> m_open;
    Index m_timedOpen = 0;
    Index m_backwardOpen = 0;
    std::size_t m_settled = 0; ///< The open ops below this have seen a wait, so their nodes take no more time.
    Nanos m_cursor;            ///< All time before it is accounted for,
    Nanos m_gap = 0;           ///< of which this much, at its end, has no node yet.
    bool m_growing = false;    ///< The last node is an op's, and nothing has happened in it yet.
    NodeIndex m_last = none;
    NodeIndex m_beforeLast = none;
    OpIndex m_lastOp = none;
    std::vector<NodeIndex> m_gapsSinceOp;
    std::vector<Edge> m_incoming;
    bool m_started = false;
    bool m_serves = false;
    Nanos m_busySince = noTime;
};

} // namespace tracemend
