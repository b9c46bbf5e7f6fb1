#pragma once

#include "core/diagnose/Census.h"
#include "core/diagnose/Problem.h"
#include "core/graph/Model.h"
#include "core/repair/RepairsFile.h"

namespace tracemend {

struct IterationSummary {
    Iteration iteration;
    Index deviceOps = 0;
    Index problemOps = 0;
    bool kept = true;
    Timing timing;
};

/// What is remembered of a rank once its trace is let go: enough for the report and for the checks between ranks.
struct RankSummary {
    int rank = 0;
    TraceKind kind = TraceKind::Pair;
    Identities inputs;
    std::vector<std::string> notes;
    Index hostOps = 0;
    Index linkedHostOps = 0;
    Index deviceOps = 0;
    Index linkedDeviceOps = 0;
    Problems problems;
    Books books;
    Index nodes = 0;
    std::string annotation;
    std::vector<IterationSummary> iterations;
    Timing timing;
    CriticalPath path;

    int worldSize = 0;
    Groups groups;
    std::vector<Comm> comms;       ///< Those that are exported, in the order of the export,
    std::vector<Place> commPlaces; ///< and their ops.
};

/// Finds a rank's problems.
RankSummary diagnose(const Model& model, const Census& census);

} // namespace tracemend
