#pragma once

#include "core/present/Document.h"

namespace tracemend {

/// What a check of a whole capture has found, while only a part of it is open.
struct CaptureCheck {
    struct Finding {
        Problem problem;               ///< Without its ops, which are those of the whole reading.
        std::vector<Index> iterations; ///< Those that have its ops, ascending.
    };

    Repairs repairs; ///< Under which it was checked.
    std::vector<Finding> findings;
    std::map<int, std::vector<IterationSummary>> iterations; ///< By rank.
    Index typical = none;
};

/// The repairs that bear on such a check: all but the choice of what is kept.
Repairs withoutTrimming(const Repairs& repairs);

/// Reads every rank whole, and lets it go again. Throws Failure.
CaptureCheck checkCapture(const Inputs& inputs, const Repairs& repairs, Progress& progress);

} // namespace tracemend
