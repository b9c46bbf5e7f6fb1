#pragma once

#include "core/base/OutputFile.h"
#include "core/base/Progress.h"

/// An ET as text, in the formats of Chakra's own tools. Each throws Failure if the file is no whole ET.
namespace tracemend {

/// Each message as protobuf JSON, one after another.
void writeEtAsJson(const Path& et, OutputFile& file, Progress& progress);
/// Returns the number of nodes.
std::size_t writeEtAsDot(const Path& et, OutputFile& file, Progress& progress);
void writeEtAsGraphMl(const Path& et, OutputFile& file, Progress& progress);

/// A quoted DOT string that shows `text` as it is, line by line.
std::string dotString(std::string_view text);

} // namespace tracemend
