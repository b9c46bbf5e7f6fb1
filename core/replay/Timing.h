#pragma once

#include "core/base/Types.h"

namespace tracemend {

struct Timing {
    Nanos measured = 0; ///< From the first start to the last end. For an iteration, its step time.
    Nanos replayed = 0;
    Nanos compute = 0; ///< While any device op runs; with no device, any aten operator.
    Nanos communication = 0;
    Nanos exposedCommunication = 0; ///< With no compute at the same time.
    bool blocked = false;           ///< By a cycle, so that there are no figures.

    /// Replayed over measured, less 1. 0 where nothing was measured or replayed.
    double error() const
    {
        return measured > 0 && replayed > 0 ? static_cast<double>(replayed - measured) / static_cast<double>(measured)
                                            : 0;
    }
    bool operator==(const Timing&) const = default;
};

/// What a rank's own replay says of its kept steps.
struct StepReplay {
    Nanos lateness = 0;         ///< How much later than measured the first begins, after a change to what precedes it.
    Nanos hostTime = 0;         ///< How long they take if the device and the other ranks take no time,
    Nanos recordedHostTime = 0; ///< and the same without the changed durations.

    bool operator==(const StepReplay&) const = default;
};

/// What the longest chain of dependencies spends its time on.
struct CriticalPath {
    Nanos host = 0;
    Nanos compute = 0;
    Nanos communication = 0;
    Nanos gaps = 0;
    Nanos untraced = 0;    ///< Of the gaps: the host's time outside any operator.
    Nanos unexplained = 0; ///< Of the gaps: long idle times of the device. The rest is launch latency and backlog.
    Index nodes = 0;

    Nanos work() const { return host + compute + communication; }
    Nanos length() const { return work() + gaps; }
    double shareOf(Nanos part) const
    {
        return length() > 0 ? static_cast<double>(part) / static_cast<double>(length()) : 0;
    }

    bool operator==(const CriticalPath&) const = default;
};

/// How many edges between threads and streams rest on each kind of evidence. Launches do not count.
struct WaitEvidence {
    Index recorded = 0; ///< Or stated by the input or the user.
    Index tensors = 0;
    Index calls = 0;
    Index timing = 0; ///< These show only the waits that blocked in this run.

    bool operator==(const WaitEvidence&) const = default;
};

} // namespace tracemend
