#pragma once

#include "core/base/Progress.h"
#include "core/graph/Tally.h"

namespace tracemend {

struct Timing {
    Nanos measured = 0; ///< From the first start to the last end, on the host or the device.
    Nanos replayed = 0;
    Nanos compute = 0; ///< While any device op runs; with no device, any aten operator.
    Nanos communication = 0;
    Nanos exposedCommunication = 0; ///< With no compute at the same time.
    bool blocked = false;           ///< By a cycle, so that there are no figures.

    /// Replayed over measured, less 1. 0 where nothing was measured.
    double error() const
    {
        return measured > 0 ? static_cast<double>(replayed - measured) / static_cast<double>(measured) : 0;
    }
    bool operator==(const Timing&) const = default;
};

/// The graph run with unlimited resources, so that the edges say it all.
struct Replay {
    Timing whole;
    std::vector<Timing> iterations; ///< All zero for one that is not exported.
    CriticalPath path;
    OpIndex diverges = none; ///< The op at which the replay departs furthest in one step from what was measured,
    Nanos divergence = 0;    ///< and by how much.

    std::vector<Passage> passages; ///< By page.
    /// What lets the next replay skip the pages that a repair leaves alone.
    PageRuns runs;
    std::vector<std::shared_ptr<const Tally>> tallies;

    /// Whether a node is an op on the critical path. It may be `none`.
    bool isCritical(NodeIndex node) const;
};

struct EarlierReplay {
    ReplayInput input;
    const Replay& replay;
};

/// A graph with a cycle gives zeros. `finishes` are the graph's, if they are at hand, and `earlier` is any replay of
/// the same trace; both only make it quicker. O(n) in the pages that run otherwise.
Replay replayGraph(const ReplayInput& input, std::optional<Finishes> finishes,
                   const std::optional<EarlierReplay>& earlier, const Progress& progress);

} // namespace tracemend
