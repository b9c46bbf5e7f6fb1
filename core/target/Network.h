#pragma once

#include "core/trace/Comm.h"

#include <optional>

namespace tracemend {

struct Link {
    double bytesPerSecond = 0;
    double latency = 0; ///< In nanoseconds.
};

/// What ASTRA-sim does for one transfer, under the algorithms that our configuration names. Collectives run on a ring,
/// and an all-to-all sends to one rank after another, so a rank uses one link's bandwidth at a time.
struct Traffic {
    double steps = 0;      ///< Each takes the latency,
    double chunk = 0;      ///< and sends this many bytes.
    double reductions = 0; ///< After each of the first steps, the chunk passes through the memory three times.

    double bytes() const { return steps * chunk; }
    /// Times are nanoseconds.
    double reductionTime(double memoryBytesPerSecond) const { return 3 * chunk / memoryBytesPerSecond * second; }
    double stepTime(Link link) const { return link.latency + chunk / link.bytesPerSecond * second; }
    double time(Link link, double memoryBytesPerSecond) const
    {
        return steps * stepTime(link) + reductions * reductionTime(memoryBytesPerSecond);
    }
};

/// Nothing for a type that is not simulated as it is.
std::optional<Traffic> trafficOf(CommType type, double bytes, double ranks);

/// The network that the simulator is told of. All ranks are linked to each other, or so are those of a node and the
/// nodes.
struct Network {
    int ranks = 0;
    int ranksInNode = 0; ///< 0 for one level.
    Link link;           ///< Within a node, if there are two levels.
    Link betweenNodes;
    double memoryBytesPerSecond = 0;

    /// How long a transfer takes once all its members, which ascend, are there. 0 for a type that is not simulated.
    Nanos timeOf(CommType type, std::int64_t bytes, std::span<const int> members) const;
    /// The size at which it takes a time, or 0 if even that takes longer.
    std::int64_t bytesFor(CommType type, Nanos time, std::span<const int> members) const;
    /// When a collective ends on each rank of one level. The simulator has no barrier: a late rank finds data waiting.
    std::vector<Nanos> endsOf(CommType type, std::int64_t bytes, std::vector<Nanos> arrivals) const;
};

} // namespace tracemend
