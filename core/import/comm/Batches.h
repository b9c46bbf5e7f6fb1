#pragma once

#include "core/import/comm/DeviceWork.h"

namespace tracemend {

/// The calls that each launch of communication into a graph stands for, with the time of that launch.
using CapturedLaunches = std::vector<std::pair<Nanos, std::vector<Index>>>;

/// Batched and coalesced calls launch nothing themselves, and share the kernel that their thread launches next:
///
///   [c10d::send][c10d::recv_] launch   [c10d::send] launch
///                               \--[SendRecv]         \--[SendRecv]
///
/// This gives such calls their kernels, and takes those out of `kernels`. It returns the launches that were captured.
CapturedLaunches assignBatches(std::vector<LoneKernel>& kernels, CommCalls& calls, Trace& trace);

} // namespace tracemend
