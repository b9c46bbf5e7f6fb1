#pragma once

#include "core/diagnose/RankChecks.h"
#include "core/import/files/Pairing.h"
#include "core/job/Analysis.h"
#include "core/replay/JobSteps.h"
#include "core/replay/MultiRankReplay.h"
#include "core/replay/StepParts.h"
#include "core/target/Hardware.h"

namespace tracemend {

struct JobOptions {
    std::optional<int> rank; ///< Only this one, with no checks between ranks.
    Target target = Target::Chakra;
    bool dropHost = false;
    int repetitions = 1;
    int gpusPerNode = 0;             ///< For a simulated network of two levels.
    bool readsPart = false;          ///< Of a large capture, only what the kept iterations need.
    std::optional<PartRequest> part; ///< Of a large capture, this, whatever is kept.
    bool autoFix = false;
    bool fillRanks = false;
    std::optional<Path> prefix;      ///< Where to export; with none, the job only checks.
    std::optional<Path> traceFolder; ///< Where to write the traces again, repaired and trimmed.
    bool prefixIsFile = false;       ///< As if it ended in `.et`.
    std::vector<Path> otherFiles;    ///< What else the caller reads or writes, which no ET may replace.
    /// An analysis of the rank that is in memory already, or null.
    std::function<AnalysisPtr(int rank)> loaded;
    /// Is shown each rank once it has been checked, and again if its repairs change. It may be called from any thread.
    std::function<void(const AnalysisPtr&)> inspect;
};

/// All ranks under one list of repairs and one target.
struct JobDiagnostics {
    std::vector<std::shared_ptr<const RankSummary>> ranks;
    std::vector<Problems> ofRank;
    std::vector<RankCounts> counts; ///< For each rank: of its export, once that has been made.
    Problems betweenRanks;
    World world;
    MultiRankReplay multiRank;
    JobSteps steps;
    StepAnalysis stepAnalysis;
    Caveats caveats; ///< Those of no one rank.

    /// Adds a problem that takes all ranks to find, unless a repair accepts it.
    void addToItsRank(Problem problem, const Repairs& repairs);
    bool anyError() const;
    /// What the scales of a rank must be applied to. A rank that was analysed with other times is to be analysed again.
    TransferTimes transfersOf(int rank) const;
    /// Those between the ranks, and then each rank's.
    Problems allProblems() const;
};

/// `alone` leaves out the checks between ranks.
JobDiagnostics checkJob(std::vector<std::shared_ptr<const RankSummary>> ranks, const Repairs& repairs, Target target,
                        bool alone);

/// What it takes to run an export in ASTRA-sim, and what to expect of it.
struct SimulatorSetup {
    Hardware hardware;
    std::vector<Nanos> replayOnly;    ///< For each rank that was written: when the replay-only mode will finish it.
    std::optional<Nanos> predicted;   ///< What the command will give for its slowest rank. Unknown with an edited file.
    std::optional<Nanos> withoutHost; ///< The same if the host took no time, where the host binds the step.
    Nanos expected = 0;               ///< The time of the exported steps.
    std::string flags;                ///< Those that name the ETs and their groups. Empty for one rank alone,
    std::string command;              ///< as is this.
};

struct JobResult {
    JobDiagnostics diagnostics;
    RepairsFile repairs; ///< With those that the job added.
    std::vector<std::string> notes;
    std::vector<Path> written;
    Adaptations adaptations;
    CostTotals costs;
    std::optional<SimulatorSetup> simulator; ///< For ASTRA-sim, unless errors block the export.
    Target target = Target::Chakra;

    Caveats caveats() const;
    /// "iterations 4 to 6", if no more than that was read of some rank. Else empty.
    std::string iterationsReadText() const;
    /// The job's own, and then each rank's.
    std::vector<std::string> allNotes() const;
};

/// Checks the ranks, adapts them to the target, and writes them if asked and no error remains. Small ranks run side by
/// side, and large ones are in memory one at a time. Either all files appear, or none. Throws Failure.
JobResult runJob(const Inputs& inputs, RepairsFile repairs, const JobOptions& options, Progress& progress);

} // namespace tracemend
