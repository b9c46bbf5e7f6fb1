#pragma once

#include "core/import/link/EventTree.h"
#include "core/import/link/Overlap.h"

namespace tracemend {

/// Appends the event-only operators and the device ops to a trace whose host ops are in place, with its calls and
/// syncs, and finds the operator that launched each device op. An op with no usable evidence stays unlinked, with
/// the cause. `opOf` is the host op of each timed operator, or `none`. O(n log n).
void linkDeviceOps(DeviceEvents& device, const EventTree& tree, std::vector<OpIndex> opOf, const Overlap& overlap,
                   Trace& trace, const Progress& progress);

} // namespace tracemend
