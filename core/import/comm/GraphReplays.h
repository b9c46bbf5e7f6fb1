#pragma once

#include "core/import/comm/Batches.h"

namespace tracemend {

/// The kernels of a replayed graph have no calls and no sizes. Where the graph was captured within the recording, this
/// gives each of them the calls at its place in the capture. It does not if two captures fit that differ.
void assignGraphReplays(std::vector<LoneKernel>& kernels, const CommCalls& calls, const CapturedLaunches& captured,
                        const Trace& trace);

} // namespace tracemend
