#pragma once

#include "core/base/Progress.h"
#include "core/import/read/DeviceEvents.h"

namespace tracemend {

/// Reads the Kineto traces of one rank as one run, on the clock of the first. Fills each file's report and base.
/// It only interns names and never looks one up, so the host trace may be read at the same time.
DeviceEvents readDeviceEvents(std::vector<TraceFile>& files, Names& names, Progress& progress);

} // namespace tracemend
