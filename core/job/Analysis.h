#pragma once

#include "core/diagnose/RankSummary.h"

namespace tracemend {

/// One rank under one list of repairs, with its problems.
struct Analysis {
    Model model;
    Census census;
    std::shared_ptr<const RankSummary> summary;
};
using AnalysisPtr = std::shared_ptr<const Analysis>;

/// `repairs` are those of all ranks. `earlier`, of the same trace or null, only makes it quicker; it is what comes
/// back if this rank's repairs are the same. `untrimmed` is as for buildModel().
AnalysisPtr analyse(std::shared_ptr<const Trace> trace, const Repairs& repairs, const AnalysisPtr& earlier,
                    Progress& progress, const Graph* untrimmed = nullptr);

/// Appends each automatic suggestion that is not in the list yet, and says whether there was any.
bool takeSuggestions(const Problems& problems, Repairs& repairs);

/// Applies suggestions, again until no error remains or none helps, and appends them to `repairs`.
AnalysisPtr fixAutomatically(AnalysisPtr analysis, Repairs& repairs, Progress& progress);

} // namespace tracemend
