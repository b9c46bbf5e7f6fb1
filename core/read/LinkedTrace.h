#pragma once

#include "core/base/Progress.h"
#include "core/read/HostReader.h"

namespace tracemend {

/// Makes a trace of the records of linked JSON, whether `chakra_trace_link` or Tracemend wrote it.
void adoptLinkedRecords(HostRecords records, Trace& trace, Progress& progress);

/// A Comm as it stands under `comm` in Tracemend's linked JSON, and a Lane as it stands under `lanes`.
Json commJson(const Comm& comm);
Json laneJson(const Lane& lane);

} // namespace tracemend
