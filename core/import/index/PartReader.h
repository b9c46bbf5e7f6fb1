#pragma once

#include "core/import/index/CaptureIndex.h"
#include "core/import/read/DeviceEvents.h"
#include "core/import/read/HostReader.h"

namespace tracemend {

/// Reads the records of the trace's `excerpt`, with one more iteration on each side and all that those need, from the
/// blocks of its index. Each sets its file's `part` and `report`.
HostRecords readHostPart(Trace& trace, Progress& progress);
DeviceEvents readDevicePart(Trace& trace, Progress& progress);

} // namespace tracemend
