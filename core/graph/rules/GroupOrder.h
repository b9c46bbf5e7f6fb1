#pragma once

#include "core/graph/rules/Thresholds.h"
#include "core/trace/Comm.h"
#include "core/trace/Op.h"

namespace tracemend {

// The collectives of a process group run one after another, even on different streams or threads.

/// Whether an op takes a turn in its group. Sends and receives have an order of their own.
inline bool takesTurnInGroup(const Comm& comm)
{
    return !comm.isPointToPoint() && !comm.group.empty();
}

/// Whether a collective follows the one before it in its group. Gloo's workers run two at once, and then it does not.
inline bool followsInGroup(const Op& collective, Nanos previousEnd)
{
    return !collective.timed() || previousEnd <= collective.start + thresholds::rounding;
}

} // namespace tracemend
