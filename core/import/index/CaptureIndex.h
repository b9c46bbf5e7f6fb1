#pragma once

#include "core/import/index/FileIndex.h"
#include "core/trace/Trace.h"

namespace tracemend {

/// The indexes of a rank's files, and the marks of the iterations in them.
struct CaptureIndex {
    std::shared_ptr<const Source> hostSource; ///< Null with no host trace. A gzip file's checkpoints are in its source.
    std::shared_ptr<const Source> deviceSource;
    FileIndex host;
    FileIndex device;
    Excerpt whole; ///< With no iterations chosen.

    /// The iteration whose marks are nearest to the usual distance apart.
    Index typicalIteration() const;
};

/// Whether a rank's files are large enough for a partial reading, and are one device trace with or without a host
/// trace. The limit is 256 MB, or as many bytes as TRACEMEND_READ_WHOLE_BELOW says.
bool isWorthIndexing(const Trace& trace);

/// Null if the capture must be read whole: it has no marks, or its two traces disagree on them, or it shows damage.
std::shared_ptr<const CaptureIndex> indexCapture(const Trace& trace, const std::string& annotation, Progress& progress);

} // namespace tracemend
