#pragma once

#include "core/replay/MultiRankReplay.h"

namespace tracemend {

/// The steps of a whole job. Each begins and ends when the latest of its ranks does.
struct JobSteps {
    std::vector<Step> each; ///< On the common clock, for the iterations that all ranks have. Without device times.
    Index typical = none;
    std::vector<Index> kept; ///< Those that are exported and have times.
    Nanos measured = 0;      ///< Their mean.
    Nanos hostTime = 0;      ///< What the slowest host needs for one of them, with the repairs.
    int slowestHost = 0;     ///< Its rank.
    /// Of a step in a run that goes on, with the repairs. Nothing until the ranks have been run together.
    std::optional<Nanos> predicted;
    std::map<Faster, Nanos> predictedIfFaster;

    Nanos total() const;
};

JobSteps findJobSteps(const World& world, const MultiRankReplay& multiRank);

} // namespace tracemend
