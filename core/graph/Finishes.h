#pragma once

#include "core/graph/Graph.h"

namespace tracemend {

/// When each node ends if the graph runs from time 0 with unlimited resources.
struct Finishes {
    std::unique_ptr<Nanos[]> times;      ///< By node.
    std::unique_ptr<NodeIndex[]> causes; ///< By node: the input that ends last, or `none`.
    NodeIndex last = none;

    Nanos startOf(NodeIndex node) const { return causes[node] == none ? 0 : times[causes[node]]; }
};

/// O(n). The graph must have no cycle.
Finishes findFinishes(const Graph& graph);

/// Self time that joined an earlier node shifts what follows it a little, and waits would pass such shifts on. So this
/// makes each gap end where it did, as long as the shift is small. A larger one is real, and stays in the replay.
/// Returns what findFinishes() would afterwards.
Finishes absorbShifts(Graph& graph, Nanos smallShift);

} // namespace tracemend
