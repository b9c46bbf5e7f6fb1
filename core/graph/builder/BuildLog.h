#pragma once

#include "core/graph/builder/BuildInput.h"
#include "core/graph/builder/BuildState.h"

namespace tracemend {

/// The graph builder as it stood when a page began.
struct Checkpoint {
    std::vector<Index> cursors; ///< One for each sequence.
    BuildState state;
};

struct BuildLog {
    BuildInput input;
    std::vector<std::shared_ptr<const Checkpoint>> checkpoints; ///< By page; null where there is none.
    std::vector<Dependency> lateEdges; ///< Edges from ops that had no node yet when the edge was due.
    Graph graph; ///< As the build left it, before stored edges and those of repairs. It shares its pages.
};

} // namespace tracemend
