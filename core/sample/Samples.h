#pragma once

#include "core/base/Source.h"

namespace tracemend {

enum class Sample : std::uint8_t {
    Capture, ///< Two ranks and five iterations, with unlinked kernels and a kernel with no time.
    Cycle,   ///< Linked JSON with a cycle.
};

/// Writes a synthetic sample into a folder of its own, always with the same bytes.
void writeSample(Sample sample, const Path& folder);

} // namespace tracemend
