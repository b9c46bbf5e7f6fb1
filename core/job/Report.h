#pragma once

#include "core/job/Job.h"

namespace tracemend {

/// The report of `check --json` and `--report`. Its fields are a contract; docs/formats.md lists them.
Json reportJson(const JobResult& result);

/// The same for a terminal. It fits a screen unless it is `verbose`, which lists each rank, problem and repair apart.
std::string reportText(const JobResult& result, bool verbose = false);

/// "No problems.", or what keeps that from being said.
std::string closingText(const JobResult& result);

} // namespace tracemend
