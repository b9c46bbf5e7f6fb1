#pragma once

#include "core/base/Source.h"

#include <span>
#include <vector>

namespace tracemend {

/// Whether Tracemend wrote a trace or an ET. An empty file holds nothing of the user's, and counts too.
bool isOwnFile(const Path& path);

/// Throws Failure if one of these files exists and is not our own. For outputs whose names we choose.
void refuseToReplaceOthers(std::span<const Path> outputs);
/// The same only for a host or a device trace, which cannot be made again. For an output that the user has named.
void refuseToReplaceCapture(const Path& output);

/// Removes those of the files that are our own and no input, and returns the others that exist. Throws Failure.
std::vector<Path> removeOwnFiles(std::span<const Path> stale, std::span<const Path> inputs);

} // namespace tracemend
