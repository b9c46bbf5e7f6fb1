#pragma once

#include "core/job/Job.h"
#include "core/present/OpTable.h"
#include "core/present/RankScene.h"

namespace tracemend {

/// The inputs and the repairs, with what follows from them. Each change makes a new one.
struct Document {
    struct Rank {
        const RankInput* input = nullptr;
        ScenePtr scene; ///< Only while the rank is in use, or small.
        std::shared_ptr<const RankSummary> summary;
        Repairs applied;
        std::string failure;                     ///< Why a rank that is not in use could not be checked.
        std::shared_ptr<const NameCounts> names; ///< Null until it has been read.
        TransferTimes transfers;                 ///< From the last run of all ranks.
    };

    std::shared_ptr<const Inputs> inputs;
    Repairs repairs;
    std::vector<Rank> ranks;
    JobDiagnostics diagnostics; ///< Of the ranks that are up to date.

    const Rank* find(int rank) const;
    ScenePtr scene(int rank) const;
    /// Whether some rank has not been checked and replayed under these repairs.
    bool anyStale() const;
    /// A job that starts from the ranks that are in memory.
    JobOptions jobOptions() const;
};
using DocumentPtr = std::shared_ptr<const Document>;

/// A document in which nothing has been read yet.
Document newDocument(Inputs inputs);

/// Does the next of three steps: brings the ranks in use up to date with `repairs`, loading them if need be; or replays
/// them; or checks one other rank.
/// Ranks that are not in use are let go once they add up to much. Throws Failure only for a rank in use.
Document advance(const Document& earlier, Repairs repairs, const std::vector<int>& inUse, Progress& progress);

} // namespace tracemend
