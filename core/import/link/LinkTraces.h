#pragma once

#include "core/base/Progress.h"
#include "core/import/read/DeviceEvents.h"
#include "core/import/read/HostReader.h"

namespace tracemend {

/// Fills a trace's tables from the records and the events of its files, either of which may be absent: operators get
/// their events, device ops their launchers, and communication its sizes and groups.
void linkTraces(HostRecords host, DeviceEvents device, Trace& trace, Progress& progress);

} // namespace tracemend
