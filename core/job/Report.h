#pragma once

#include "core/job/Job.h"

namespace tracemend {

/// The report of `check --json` and `--report`. Its fields are a contract; docs/formats.md lists them.
Json reportJson(const JobResult& result);
/// The same for a terminal.
std::string reportText(const JobResult& result);

/// "262 of 326 exported; 64 unlinked"
std::string countsText(const ExportCounts::Counts& counts);
std::string countsText(const CommCounts& counts);
/// "measured 19.9 ms, replayed 19.9 ms (+0.0%)"
std::string timingText(const Timing& timing);

/// "of that path: 91% measured work, 9% untraced host time, 0% unexplained waiting"
std::string knownText(const CriticalPath& path);
/// "waits: 3 recorded, 8 from tensors, 0 from calls, 2 from timing alone"
std::string waitsText(const WaitEvidence& waits);

} // namespace tracemend
