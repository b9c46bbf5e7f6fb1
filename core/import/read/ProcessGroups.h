#pragma once

#include "core/trace/Trace.h"

/// Each function adds what it finds to a trace's `groups` and `worldSize`.
namespace tracemend {

/// From the one input of `process_group:init`, in any of its forms, even cut short.
void readGroupList(std::string_view text, Trace& trace);
/// From a device trace's `distributedInfo`.
void readDistributedInfo(const Json& info, Trace& trace);
/// From the `world_size` and `process_groups` that Tracemend writes.
void readOwnGroups(const Json& header, Trace& trace);

/// A list of ranks: an array, a map, or either in a string. Empty if it is none, or if it was elided.
std::vector<int> rankList(const Json& value);

} // namespace tracemend
