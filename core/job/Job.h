#pragma once

#include "core/diagnose/RankChecks.h"
#include "core/export/AstraPlan.h"
#include "core/io/Pairing.h"
#include "core/job/Analysis.h"
#include "core/together/Together.h"

namespace tracemend {

struct JobOptions {
    std::optional<int> rank; ///< Only this one, with no checks between ranks.
    Target target = Target::Chakra;
    bool dropHost = false;
    bool autoFix = false;
    bool fillRanks = false;
    std::optional<Path> prefix;   ///< Where to export; with none, the job only checks.
    bool prefixIsFile = false;    ///< As if it ended in `.et`.
    std::vector<Path> otherFiles; ///< What else the caller reads or writes, which no ET may replace.
    /// An analysis of the rank that is in memory already, or null.
    std::function<AnalysisPtr(int rank)> loaded;
};

/// All ranks under one list of repairs and one target.
struct Verdict {
    std::vector<std::shared_ptr<const RankSummary>> ranks;
    std::vector<Problems> ofRank;
    Problems betweenRanks;
    World world;
    Together together;

    bool anyError() const;
};

/// `alone` leaves out the checks between ranks.
Verdict judge(std::vector<std::shared_ptr<const RankSummary>> ranks, const Repairs& repairs, Target target, bool alone);

struct JobResult {
    Verdict verdict;
    RepairsFile repairs; ///< With those that the job added.
    std::vector<std::string> notes;
    std::vector<Path> written;
    Adaptations adaptations;
    std::string simulatorFlags;
};

/// Checks the ranks one at a time, so that memory is bounded by the largest, and exports them if asked and no error
/// remains. Either all files appear, or none. Throws Failure.
JobResult runJob(const Inputs& inputs, RepairsFile repairs, const JobOptions& options, Progress& progress);

} // namespace tracemend
