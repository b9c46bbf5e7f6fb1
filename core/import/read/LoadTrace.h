#pragma once

#include "core/base/Progress.h"
#include "core/import/files/Pairing.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Reads and links the files of one rank. Bad data becomes findings; Failure is thrown only for a file that cannot
/// be used at all.
std::shared_ptr<const Trace> loadTrace(const RankInput& input, Progress& progress);

} // namespace tracemend
