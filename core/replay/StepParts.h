#pragma once

#include "core/repair/Repair.h"
#include "core/replay/JobSteps.h"

#include <array>

namespace tracemend {

/// How one rank spends the job's mean step.
struct StepParts {
    int rank = 0;
    std::array<Nanos, stepPartCount> times{}; ///< They add up to the step.

    Nanos operator[](StepPart part) const { return times[static_cast<std::size_t>(part)]; }
    Nanos idle() const
    {
        return (*this)[StepPart::IdleForHost] + (*this)[StepPart::IdleBetweenOps] + (*this)[StepPart::IdleUnexplained];
    }
};

/// Why the step takes its time.
struct StepAnalysis {
    std::vector<StepParts> ranks;                  ///< The recorded ones. Empty if the job has no step time.
    std::string verdict;                           ///< A sentence or two.
    std::optional<action::Scale> withoutStraggler; ///< It makes the rank that the others wait for as quick as they are.
};

StepAnalysis analyseStep(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps);

/// Calls `visit` for each piece of a rank's kept steps, in order. `rank` is a place in the world. O(n log n).
void forEachPiece(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps, std::size_t rank,
                  const std::function<void(const DeviceActivity::Span&)>& visit);

} // namespace tracemend
