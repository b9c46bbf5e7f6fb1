#pragma once

#include "core/base/Progress.h"
#include "core/trace/DeviceEvents.h"

namespace tracemend {

/// Reads the Kineto traces of one rank as one run, on the clock of the first. Fills each file's report and base.
DeviceEvents readDeviceEvents(std::vector<TraceFile>& files, Names& names, Progress& progress);

} // namespace tracemend
