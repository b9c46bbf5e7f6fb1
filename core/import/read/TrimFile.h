#pragma once

#include "core/base/OutputFile.h"
#include "core/base/Progress.h"
#include "core/trace/Trace.h"

namespace tracemend {

// Trimmed traces lack what the iterations around them told: links by structure, sizes, most inferred waits, and the
// work that the device was still busy with. Nor has a trace a field for an edge or an estimate. So a trim writes the
// tables of what it kept into a file beside the traces, and those replace the tables that linking the traces gives.
//
// The file has a JSON array in each line. Its tables and their fields are in a fixed order, which is released, as are
// the values of the enumerations in them. It ends with a checksum, and names the traces by theirs.

/// The member of a trimmed trace's header. Its `tables` is the name of that file, or null if none is needed.
inline constexpr const char* trimHeaderKey = "tracemend_trim";

/// `trace` must have its `trimState`, and refer to the records of the files with these fingerprints.
void writeTrimFile(Trace& trace, const std::vector<Fingerprint>& files, OutputFile& file, const Progress& progress);

/// Replaces the tables of traces that name such a file. Adds a note instead if it is absent or does not fit them.
void applyTrimFile(Trace& trace, const Progress& progress);

} // namespace tracemend
