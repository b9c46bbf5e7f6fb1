#pragma once

#include "core/base/Progress.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Finds the trace's process groups, and the type, size, group and peer of each collective, send and receive: from
/// the records of either trace, else the call or the launcher, and from a kernel's name only as a flagged last resort.
/// Each recorded call and each kernel of a communication library ends in `trace.comms` or `trace.commOmissions`.
/// `withMetadata` are the device ops whose events name a collective.
void findCommunication(Trace& trace, const std::vector<OpIndex>& withMetadata, Progress& progress);

} // namespace tracemend
