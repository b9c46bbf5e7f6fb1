#pragma once

#include "core/job/Job.h"

namespace tracemend {

/// The transfers of one type in one group, or a single transfer.
struct CollectiveTotal {
    CommType type = CommType::Unknown;
    std::string group;
    std::vector<Index> members; ///< Into the job's collectives.
    double bytes = 0;           ///< Of those whose size is known.
    Nanos waiting = 0;          ///< The longest wait at each.
    Nanos moving = 0;
    std::map<Index, Nanos> waitingByRank; ///< By the place in the world.
    std::optional<int> lastRank;          ///< The one that was waited for longest.
    std::optional<double> bytesPerSecond; ///< One rank's bytes over the time of the transfer, where both are known.
};

/// Those that have `filter` in their type or group, in any case: each by itself in order of time, or summed up.
std::vector<CollectiveTotal> listCollectives(const JobDiagnostics& diagnostics, std::string_view filter, bool totals);

} // namespace tracemend
