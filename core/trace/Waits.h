#pragma once

#include "core/trace/Op.h"

#include <algorithm>
#include <vector>

namespace tracemend {

/// An interval in which a thread waited for device ops.
struct HostWait {
    TrackIndex thread = none;
    Nanos begin = 0;
    Nanos end = 0;
    std::vector<OpIndex> awaited;
    EdgeOrigin origin = EdgeOrigin::Inferred;
    bool untilStart = false; ///< It waited for what was ahead of the op, which the profiler never saw.

    bool operator==(const HostWait&) const = default;
};

/// What waits for what, beyond the order within each thread and stream. Each awaited op was launched before what
/// waits for it, and had ended by then, within the clocks' precision. So no wait can close a cycle.
struct Waits {
    std::vector<Dependency> ofDeviceOps;      ///< Sorted by `to`.
    std::vector<Dependency> ofOperators;      ///< For Gloo's operators. Sorted by `to`.
    ByTrack<std::vector<HostWait>> ofThreads; ///< In order of time; none overlap.
    /// Gloo operators that were over before their events ended, and by when. Sorted.
    std::vector<std::pair<OpIndex, Nanos>> earlierEnds;

    /// When a timed op ends in the graph.
    Nanos endOf(OpIndex op, const OpRows& ops) const;
};

inline Nanos Waits::endOf(OpIndex op, const OpRows& ops) const
{
    const auto earlier = std::ranges::lower_bound(earlierEnds, std::pair(op, noTime));
    return earlier != earlierEnds.end() && earlier->first == op ? earlier->second : ops[op].end();
}

} // namespace tracemend
