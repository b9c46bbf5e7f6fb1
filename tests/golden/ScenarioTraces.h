#pragma once

#include "tests/golden/Scenario.h"

namespace tracemend::test {

/// Writes the host and the device trace of each rank of a scenario into a folder, and `repairs.json` if it has a trim.
/// Throws std::runtime_error for a line that stands where its kind cannot.
void writeTraces(const std::vector<ScenarioLine>& scenario, const std::filesystem::path& folder);

} // namespace tracemend::test
