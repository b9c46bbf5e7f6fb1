#pragma once

#include "core/graph/Model.h"
#include "core/replay/Timing.h"

namespace tracemend {

/// The figures of one rank's graph, run by itself with unlimited resources.
struct Replay {
    Timing whole;
    std::vector<Timing> iterations; ///< One that is not exported has only its step time.
    StepReplay steps;
    CriticalPath path;
    WaitEvidence waits;
    std::vector<NodeIndex> unexplained; ///< The gaps that make up `path.unexplained`.
    ByOp<bool> critical;                ///< Whether an op is on that path.
    OpIndex diverges = none; ///< The op at which the replay departs furthest in one step from what was measured.
    Nanos divergence = 0;    ///< How much later it starts than its inputs explain.

    bool operator==(const Replay&) const = default;
};

/// It depends on the model alone, and changes nothing. A graph with a cycle gives zeros. O(n log n).
Replay replayModel(const Model& model, const Progress& progress);

} // namespace tracemend
