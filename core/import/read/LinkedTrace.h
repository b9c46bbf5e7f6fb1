#pragma once

#include "core/base/Progress.h"
#include "core/import/read/HostReader.h"

namespace tracemend {

/// Makes a trace of the records of linked JSON, whether `chakra_trace_link` or Tracemend wrote it.
void adoptLinkedRecords(HostRecords records, Trace& trace, Progress& progress);

/// A Comm as it stands under `comm` in Tracemend's linked JSON, and a Track as it stands under `tracks`.
Json commJson(const Comm& comm);
Json trackJson(const Track& track);

} // namespace tracemend
