#pragma once

#include "core/base/Progress.h"
#include "core/import/read/DeviceEvents.h"

namespace tracemend {

/// The timed operators of a device trace as call trees, one for each thread.
struct EventTree {
    std::vector<std::vector<Index>> byTrack; ///< Each track's operators, in the order in which they started.
    std::vector<Index> parent;
};

/// Nests operators by their times. O(n) where the file has each thread in order, else O(n log n).
/// Of operators that start together the longer comes first, unless the order must be that of a host trace.
EventTree nestEvents(const DeviceEvents& events, bool hasHostTrace, const Progress& progress);

/// Finds the innermost operator around each call, as a row of `events.operators`, or `none`.
std::vector<Index> findCallers(const DeviceEvents& events, const EventTree& tree, const Progress& progress);

} // namespace tracemend
