#pragma once

#include "core/diagnose/RankSummary.h"
#include "core/import/files/Pairing.h"

namespace tracemend {

/// One rank under one list of repairs, with its problems.
struct Analysis {
    ModelPtr model;
    std::shared_ptr<const Replay> replay; ///< Null until withReplay().
    std::shared_ptr<const RankSummary> summary;
};

using AnalysisPtr = std::shared_ptr<const Analysis>;

/// Builds the graph and finds the problems, short of the replay. `repairs` are those of all ranks. `earlier` is of the
/// same trace, or null; it is what comes back if this rank's repairs are the same. It and `untrimmed`, which is any
/// other model of the trace, only make it quicker.
AnalysisPtr analyse(std::shared_ptr<const Trace> trace, const Repairs& repairs, const AnalysisPtr& earlier,
                    Progress& progress, const Model* untrimmed = nullptr, const TransferTimes& transfers = {});

/// The same analysis with its replay, which the window lets follow the picture.
AnalysisPtr withReplay(const AnalysisPtr& analysis, const Progress& progress);

/// Appends each automatic suggestion that is not in the list yet, and says whether there was any. That of a cut
/// file is left to the job, since a trim must suit all ranks.
bool takeSuggestions(const Problems& problems, Repairs& repairs);

/// Applies suggestions, again until no error remains or none helps, and appends them to `repairs`.
AnalysisPtr fixAutomatically(AnalysisPtr analysis, Repairs& repairs, Progress& progress);

struct RankOptions {
    AnalysisPtr earlier; ///< If the rank is in memory already.
    const Model* untrimmed = nullptr;
    TransferTimes transfers;         ///< What a run of all ranks has shown.
    std::optional<PartRequest> part; ///< If no more than that is needed of a large capture.
    bool autoFix = false;
    bool replay = true;
};

/// The one way from a rank's files to its analysis. Records the files in `repairs`, and appends what `autoFix` does.
/// Throws Failure if the files are unusable, or not those that `repairs` knows for this rank.
AnalysisPtr openRank(const RankInput& input, RepairsFile& repairs, const RankOptions& options, Progress& progress);

} // namespace tracemend
