#pragma once

#include "core/import/link/Overlap.h"

namespace tracemend {

/// Appends an operator for each event within the overlap that has no host record, and links the two. The placeholders
/// that stood for such operators go. An event stays as it is where an untimed record lies at its place, since that is
/// most likely its own. O(n).
void addUnrecordedOperators(OpRows& ops, const LinkInput& input, const Overlap& overlap, HostLinks& links,
                            Trace& trace);

} // namespace tracemend
