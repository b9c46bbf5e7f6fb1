#pragma once

#include "core/base/Progress.h"
#include "core/import/read/DeviceEvents.h"

namespace tracemend {

/// Pairs device ops that no correlation ties to a launch with launches that have no device op: in order, and only
/// where their kinds, their times and their External ids agree. `callIds` has the External id of each call, or noId.
void pairLeftoverLaunches(const DeviceEvents& device, const std::vector<std::uint64_t>& callIds, Trace& trace,
                          const Progress& progress);

/// Before October 2024, an event that the profiler could not link repeats its correlation as its External id. This
/// gives noId for such an id, and for none.
std::uint64_t externalIdOf(const Event& event);

} // namespace tracemend
