#pragma once

#include "core/import/files/InputFile.h"

#include <span>
#include <vector>

namespace tracemend {

/// The traces among some files and folders.
struct Collection {
    std::vector<InputFile> files;
    std::vector<std::string> notes;    ///< One for each file or folder that was skipped.
    std::vector<std::string> unusable; ///< Those of the notes that are about a file which was meant to be a trace.
};

/// Throws Failure for a named file that is no trace, and for a folder that holds none.
Collection collectTraces(std::span<const Path> paths);

} // namespace tracemend
