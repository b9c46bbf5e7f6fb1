#pragma once

#include "core/import/read/DeviceEvents.h"

#include <functional>

namespace tracemend {

/// Whether the events of a category only describe other events, or the profiler itself.
bool holdsNoWork(std::string_view category);

using StreamFinder = std::function<TrackIndex(std::string_view pid, std::string_view tid)>;

/// An event that a launch's flow ends at becomes a device op. Any other on a device is counted as unread.
void sortOtherEvents(DeviceEvents& events, const Names& names, const StreamFinder& findStream);

} // namespace tracemend
