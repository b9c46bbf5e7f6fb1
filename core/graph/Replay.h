#pragma once

#include "core/graph/Finishes.h"
#include "core/graph/Scope.h"

namespace tracemend {

struct Timing {
    Nanos measured = 0; ///< From the first start to the last end, on the host or the device.
    Nanos replayed = 0;
    Nanos compute = 0; ///< While any device op runs; with no device, any aten operator.
    Nanos communication = 0;
    Nanos exposedCommunication = 0; ///< With no compute at the same time.

    /// Replayed over measured, less 1. 0 where nothing was measured.
    double error() const
    {
        return measured > 0 ? static_cast<double>(replayed - measured) / static_cast<double>(measured) : 0;
    }
};

/// What the longest chain of dependencies spends its time on.
struct CriticalPath {
    Nanos host = 0;
    Nanos compute = 0;
    Nanos communication = 0;
    Nanos gaps = 0;
    Index nodes = 0;
};

/// The graph run with unlimited resources, so that the edges say it all.
struct Replay {
    Timing whole;
    std::vector<Timing> iterations; ///< All zero for one that is not exported.
    CriticalPath path;
    OpIndex diverges = none; ///< The op at which the replay departs furthest in one step from what was measured,
    Nanos divergence = 0;    ///< and by how much.
};

/// O(n). Marks the ops of the critical path in `critical`. A graph with a cycle gives zeros.
/// `finishes` may be empty.
Replay replayGraph(const Repaired& state, const Graph& graph, Finishes finishes, const Iterations& iterations,
                   const Scope& scope, std::vector<bool>& critical);

} // namespace tracemend
