#pragma once

#include "core/graph/sweep/SweepInput.h"
#include "core/graph/sweep/SweepState.h"

namespace tracemend {

/// A sweep as it stood when a page began.
struct Checkpoint {
    std::vector<Index> cursors; ///< One for each sequence.
    SweepState state;
};

struct SweepLog {
    SweepInput input;
    std::vector<std::shared_ptr<const Checkpoint>> checkpoints; ///< By page; null where there is none.
    std::vector<Dependency> lateEdges; ///< Edges from ops that had no node yet when the edge was due.
    Graph graph; ///< As the sweep left it, before stored edges and those of repairs. It shares its pages.
};

} // namespace tracemend
