#pragma once

#include "core/base/Progress.h"
#include "core/graph/Graph.h"

namespace tracemend {

/// A dependency between two ops, as the user sees it: gaps are looked through.
struct OpDependency {
    OpIndex from = none;
    OpIndex to = none;
    EdgeKind kind = EdgeKind::Data;
    EdgeOrigin origin = EdgeOrigin::Recorded;

    bool operator==(const OpDependency&) const = default;
};

/// A set of ops that all depend on each other.
struct Cycle {
    std::vector<OpIndex> members;
    std::vector<OpDependency> shortestLoop; ///< The shortest through any of the first edges of the cut.
    std::vector<OpDependency> cut;          ///< Few, little trusted edges whose removal leaves no cycle.
};

/// Every cycle, largest first; an op that depends on itself is one of its own. Near-linear, and with no recursion.
std::vector<Cycle> findCycles(const Graph& graph, const Progress& progress);

} // namespace tracemend
