#pragma once

#include "core/base/Progress.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Finds the trace's process groups, and the type, size, group and peer of each collective, send and receive: from
/// the metadata of either trace, and from a kernel's name only as a flagged last resort. `withMetadata` are the
/// device ops whose events name a collective.
void findCommunication(Trace& trace, const std::vector<OpIndex>& withMetadata, Progress& progress);

} // namespace tracemend
