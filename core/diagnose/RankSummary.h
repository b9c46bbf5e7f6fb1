#pragma once

#include "core/diagnose/Caveats.h"
#include "core/diagnose/CommPurpose.h"
#include "core/diagnose/Counts.h"
#include "core/diagnose/KernelCalls.h"
#include "core/diagnose/Problem.h"
#include "core/graph/Model.h"
#include "core/repair/RepairsFile.h"
#include "core/replay/DeviceActivity.h"
#include "core/replay/ReducedGraph.h"
#include "core/replay/Replay.h"

namespace tracemend {

struct IterationSummary {
    Iteration iteration;
    Index deviceOps = 0;
    Index problemOps = 0;
    bool kept = true;
    Timing timing;
    Step step;
    bool unusual = false;
};

/// What is remembered of a rank once its trace is let go: enough for the report and for the checks between ranks.
struct RankSummary {
    int rank = 0;
    Identities inputs;
    bool hasHostFile = false; ///< Then it is the first of them.
    bool isEt = false;
    std::vector<std::string> notes;
    std::string emptyRank; ///< See RankInput.
    Index hostOps = 0;
    Index linkedHostOps = 0;
    Index deviceOps = 0;
    Index linkedDeviceOps = 0;
    Problems problems;
    RankCounts counts;
    Caveats caveats;
    Repairs unmatchedRepairs; ///< Those that go by name, and match nothing here.

    std::string annotation;
    std::vector<IterationSummary> iterations;
    std::optional<std::pair<Index, Index>> iterationsRead; ///< First and last, unless the whole capture was.
    Index typical = none;                                  ///< By this rank alone.
    bool replayed = false;                                 ///< Until then, all timings are zero.
    Timing timing;
    StepReplay stepReplay;
    CriticalPath path;
    WaitEvidence waits;
    bool overridden = false;          ///< A repair changes durations, so the replay is not meant to match.
    std::vector<OpIndex> scaledComms; ///< The communicating ops that a scale applies to.
    TransferTimes transfers;          ///< What was known of them.
    ReducedGraph reduced;
    DeviceActivity activity;

    int worldSize = 0;
    Groups groups;
    std::vector<Comm> comms;               ///< Those that are exported, in the order of the export,
    std::vector<RecordOffset> commOffsets; ///< and their ops,
    std::vector<CommPurpose> commPurposes;
    std::vector<KernelCalls> kernels;
};

/// Finds a rank's problems, short of those that only a replay shows.
RankSummary diagnose(const Model& model);
/// Adds the replay's figures and problems to the summary of its model.
RankSummary addReplay(RankSummary summary, const Model& model, const Replay& replay, const Progress& progress);

} // namespace tracemend
