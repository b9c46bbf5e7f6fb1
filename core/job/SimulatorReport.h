#pragma once

#include "core/base/JsonFwd.h"
#include "core/job/Job.h"

namespace tracemend {

/// The report's `costs` and `simulator`.
Json costsJson(const CostTotals& costs);
Json simulatorJson(const SimulatorSetup& setup);

/// The same as lines of text. Empty if nothing was exported.
std::string simulatorText(const JobResult& result, bool verbose);

} // namespace tracemend
