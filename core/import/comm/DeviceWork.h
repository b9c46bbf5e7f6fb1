#pragma once

#include "core/import/comm/CommCalls.h"

namespace tracemend {

/// A kernel of a communication library that no call is left for.
struct LoneKernel {
    OpIndex op = none;
    CommType type = CommType::Unknown; ///< By its name.
    std::vector<Index> capturedCalls;  ///< If a graph replays it: the calls that were captured at its place.
    bool aloneInLauncher = false;      ///< Its launcher launched nothing else of weight, so its tensor is what is sent.
};

/// Whether a kernel whose name says this type can carry a call.
bool fits(CommType kernel, const CommCall& call);

/// Gives each call the device op that carries it: one launched under it, else the kernel of the batch that it joined,
/// else a kernel that lost its launch. Notes in the trace the kernels that are no communication of their own, and
/// returns those that are. `withMetadata` are the device ops whose events name a collective. O(n log n).
std::vector<LoneKernel> assignDeviceWork(CommCalls& calls, const std::vector<OpIndex>& withMetadata, Trace& trace,
                                         const Progress& progress);

} // namespace tracemend
