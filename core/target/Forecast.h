#pragma once

#include "core/diagnose/Problem.h"
#include "core/graph/Model.h"

namespace tracemend {

/// A gap or a backlog that is shorter in an export for ASTRA-sim, where it would hold up real work.
struct ShortenedIdle {
    Index position = 0; ///< In the export.
    Nanos duration = 0;
};

/// What ASTRA-sim will make of one rank.
struct Forecast {
    std::vector<ShortenedIdle> shortened; ///< By position.
    Problems problems;                    ///< A `simulator-mismatch`, if there is one.
};

/// Replays a graph, which must have no cycle, under the simulator's scheduling. O(n log n).
Forecast predictSimulator(const Model& model, bool dropHost, const Progress& progress);

} // namespace tracemend
