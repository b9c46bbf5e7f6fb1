#pragma once

#include "core/diagnose/Counts.h"
#include "core/replay/JobSteps.h"

namespace tracemend {

/// "262 of 326 exported; 64 unlinked"
std::string countsText(const Counts& counts);

/// "measured 19.9 ms", and then ", replayed 21 ms (+5.5%)" if that differs.
std::string timingText(const Timing& timing);

/// The same for the mean of the kept steps of a rank.
std::string meanStepText(const RankSummary& rank);

/// "A step takes 42.7 ms, and will take 30.1 ms with the repairs." Empty if there are no times.
std::string stepText(const JobSteps& steps);

/// "of that path: 91% measured work, 9% untraced host time, 0% unexplained waiting"
std::string knownText(const CriticalPath& path);

/// "waits: 3 recorded, 8 from tensors, 0 from calls, 2 from timing alone"
std::string waitsText(const WaitEvidence& waits);

} // namespace tracemend
