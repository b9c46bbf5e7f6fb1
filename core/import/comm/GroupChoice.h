#pragma once

#include "core/trace/Trace.h"

namespace tracemend {

/// The groups that a rank's communication could be in: of each set of members that holds the rank, the first group.
/// `size` is 0 if unknown; then `withOthers` leaves out the groups that have no other member.
std::vector<std::string> candidateGroups(const Trace& trace, std::int64_t size, bool withOthers);

/// Puts communication into a group, and finds its peer there if only the place in the group was known.
void setGroup(Comm& comm, const std::string& group, const Trace& trace);

/// "2 (mesh_dp: ranks 1, 3)"
std::string groupText(const Trace& trace, const std::string& group);

} // namespace tracemend
