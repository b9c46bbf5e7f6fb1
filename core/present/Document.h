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
    /// Of a capture that is read in part: the iterations that are open. Nothing for one that is read whole.
    std::optional<IterationRange> open;
    std::vector<Rank> ranks;
    JobDiagnostics diagnostics; ///< Of the ranks that are up to date.

    const Rank* find(int rank) const;
    ScenePtr scene(int rank) const;
    /// Whether some rank has not been checked and replayed under these repairs.
    bool anyStale() const;
    /// What is read of a rank that is large enough.
    PartRequest part() const;
    /// A job that starts from the ranks that are in memory.
    JobOptions jobOptions() const;
};
using DocumentPtr = std::shared_ptr<const Document>;

/// A document in which nothing has been read yet.
Document newDocument(Inputs inputs);

/// What the user wants a document to be.
struct Wanted {
    Repairs repairs;
    std::vector<int> ranksInUse;
    std::optional<IterationRange> open; ///< Without it, those stay open that are.
};

/// Does the next of three steps: brings the ranks in use up to date, loading them if need be; or replays them; or
/// checks one other rank. Ranks that are not in use are let go once they add up to much. Throws Failure only for a rank
/// in use.
Document advance(const Document& earlier, const Wanted& wanted, Progress& progress);
/// Advances until all ranks have been checked and run together.
Document settle(const Document& earlier, const Wanted& wanted, Progress& progress);

} // namespace tracemend
