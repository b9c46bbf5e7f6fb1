#pragma once

#include "core/base/Types.h"

namespace tracemend {

struct Timing {
    Nanos measured = 0; ///< From the first start to the last end, on the host or the device.
    Nanos replayed = 0;
    Nanos compute = 0; ///< While any device op runs; with no device, any aten operator.
    Nanos communication = 0;
    Nanos exposedCommunication = 0; ///< With no compute at the same time.
    bool blocked = false;           ///< By a cycle, so that there are no figures.

    /// Replayed over measured, less 1. 0 where nothing was measured.
    double error() const
    {
        return measured > 0 ? static_cast<double>(replayed - measured) / static_cast<double>(measured) : 0;
    }
    bool operator==(const Timing&) const = default;
};

/// What the longest chain of dependencies spends its time on.
struct CriticalPath {
    Nanos host = 0;
    Nanos compute = 0;
    Nanos communication = 0;
    Nanos gaps = 0;
    Index nodes = 0;

    bool operator==(const CriticalPath&) const = default;
};

} // namespace tracemend
