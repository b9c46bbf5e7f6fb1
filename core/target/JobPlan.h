#pragma once

#include "core/replay/JobSteps.h"
#include "core/target/ExportGraph.h"
#include "core/target/Hardware.h"
#include "core/target/IdleTime.h"
#include "core/target/Target.h"

namespace tracemend {

/// All that the export of one rank needs to know of the others.
struct JobPlan {
    Target target = Target::Chakra;
    bool dropHost = false;
    int repetitions = 1;
    int ranksInNode = 0;     ///< 0 for a network of one level.
    int resizedTo = 0;       ///< The number of ranks, if it is not the recorded one.
    std::vector<int> ranks;  ///< Those to write.
    AstraPlan communication; ///< Empty if it stays as it is.
    Hardware hardware;
    Nanos period = 0;                      ///< The measured time of the kept steps.
    std::map<int, Intervals> outsideSteps; ///< By recorded rank.

    /// What becomes of a rank's communication, or null. `source` is the recorded rank that it is made from.
    const std::vector<SimulatedComm>* commsOf(int rank, int source) const;
};

/// Completes a plan that has its members up to `resizedTo`. Throws Failure if they do not fit the job.
/// `costs` are those of all recorded ranks.
JobPlan planJob(JobPlan plan, const World& world, const MultiRankReplay& multiRank, const JobSteps& steps,
                const CostTotals& costs);

/// The export of a rank, made from the model of that rank or of the one that it copies. Only ASTRA-sim needs `costs`.
ExportGraph exportGraphOf(const Model& model, int rank, const JobPlan& plan, const NodeCosts& costs,
                          const Progress& progress);

} // namespace tracemend
