#pragma once

#include "core/base/Progress.h"
#include "core/import/files/Pairing.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// Reads and links the files of one rank. Bad data becomes findings; Failure is thrown only for a file that cannot
/// be used at all.
std::shared_ptr<const Trace> loadTrace(const RankInput& input, Progress& progress);

/// The same for some iterations of a large capture: the trace has an `excerpt`, and gives the graph that a whole
/// reading gives for those. Where that is not certain, or the files are small, it reads them whole. `earlier` is any
/// trace of these files, or null; its index is used again.
std::shared_ptr<const Trace> loadPart(const RankInput& input, const PartRequest& request, const Trace* earlier,
                                      Progress& progress);

} // namespace tracemend
