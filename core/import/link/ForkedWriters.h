#pragma once

#include "core/import/link/HostLinks.h"

namespace tracemend {

/// Tells apart the processes that wrote one host trace: 0 for each record of the traced process, and a number from 1
/// for each forked one. Empty if there was one writer. `links` may have no links at all. O(n).
std::vector<Index> separateWriters(const HostRecords& host, const FileReport& file, const HostLinks& links,
                                   LinkFindings& findings, const Progress& progress);

} // namespace tracemend
