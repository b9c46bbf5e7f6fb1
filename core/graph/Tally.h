#pragma once

#include "core/graph/Finishes.h"
#include "core/graph/Scope.h"

#include <bitset>

namespace tracemend {

/// All that a replay reads.
struct ReplayInput {
    const Repaired& state;
    const Graph& graph;
    const Iterations& iterations;
    const Scope& scope;

    bool hasDevice() const { return Books::exported(scope.books.device) > 0; }
};

struct Interval {
    Nanos begin = maxTime;
    Nanos end = -maxTime;
    Index iteration = none;

    void cover(Nanos from, Nanos to)
    {
        begin = std::min(begin, from);
        end = std::max(end, to);
    }
    Nanos length() const { return end < begin ? 0 : end - begin; }
};

/// The figures of a stretch of the export. Stretches are tallied apart, and added up in order.
struct Tally {
    /// What some nodes cover of one iteration, as measured or as replayed.
    struct Extent {
        Interval ops;       ///< From the first op on, with the gaps that follow it.
        Interval earlyGaps; ///< They count only if an earlier stretch has an op.

        void coverGap(Nanos from, Nanos to) { (ops.begin == maxTime ? earlyGaps : ops).cover(from, to); }
        void append(const Extent& later);
    };
    struct OfIteration {
        Extent measured;
        Extent replayed;
    };

    std::map<Index, OfIteration> iterations;
    Interval span; ///< Of the ops alone: the length of a gap is adjusted, so its end was never measured.
    std::vector<Interval> compute;
    std::vector<Interval> communication;
    OpIndex diverges = none;
    Nanos halfDivergence = 0;

    void noteDivergence(OpIndex op, Nanos half);
    void append(const Tally& later);
};

/// What the longest chain of dependencies spends its time on.
struct CriticalPath {
    Nanos host = 0;
    Nanos compute = 0;
    Nanos communication = 0;
    Nanos gaps = 0;
    Index nodes = 0;

    void append(const CriticalPath& other);
    bool operator==(const CriticalPath&) const = default;
};

/// The critical path within one page. It is followed backwards.
struct Passage {
    NodeIndex entry = none;
    NodeIndex exit = none; ///< The first node in another page, or `none` at the beginning of the path.
    CriticalPath path;
    std::bitset<Graph::pageSize> ops; ///< By slot.
};

/// Reads figures off nodes whose times are known.
class Tallier {
public:
    Tallier(const ReplayInput& input, const Finishes& finishes);

    Tally tally(const std::vector<NodeIndex>& nodes) const;
    /// Adds the path from `entry` until it leaves that page.
    void follow(NodeIndex entry, Passage& passage) const;

private:
    bool onDevice(const Node& node) const { return node.op >= m_state.trace.deviceBegin; }
    Nanos drift(const Node& node, Nanos start) const;
    Nanos inheritedDrift(NodeIndex cause) const;

    const Repaired& m_state;
    const Graph& m_graph;
    const Iterations& m_iterations;
    const Scope& m_scope;
    const Finishes& m_finishes;
    std::vector<bool> m_communicates;
    bool m_hasDevice;
};

/// The pages whose figures may differ even if their nodes and times do not, since a Tallier looks beyond them.
std::vector<bool> pagesTalliedOtherwise(const ReplayInput& before, const ReplayInput& after);

} // namespace tracemend
