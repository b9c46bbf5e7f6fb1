#pragma once

#include "core/job/JobExport.h"
#include "core/target/Simulation.h"

#include <mutex>

namespace tracemend {

/// Makes the export graph of each rank of a job, and hands it to all that read it: the counts, the simulation and, if
/// the job has a prefix, the writer.
class RankExporter {
public:
    /// Throws Failure if the job could not write these ranks.
    RankExporter(const JobOptions& options, std::vector<Path> inputs, const std::vector<int>& ranks,
                 Progress& progress);

    /// Takes from a rank what the plan needs.
    void prepare(const Analysis& analysis);
    /// Settles what the ranks share. `diagnostics` must outlive the exporter's work.
    void plan(const JobDiagnostics& diagnostics, int resizedTo);
    /// Exports a rank and its copies, in place of any earlier export of it. An export that involves no other rank needs
    /// no plan.
    void exportRank(const Analysis& analysis);
    /// Adds what the exports showed to the result, and puts the files in their places if no error remains.
    void finish(JobResult& result);

private:
    struct Outcome {
        RankCounts counts;
        Adaptations adaptations;
        CostTotals costs;
        Nanos replayOnly = 0;
        bool hasMemoryNodes = false;
        bool isCopy = false;
    };

    Outcome& outcomeOf(int rank);
    void exportAs(const Analysis& analysis, int rank);
    void simulate(JobResult& result) const;

    const JobOptions& m_options;
    Progress& m_progress;
    std::mutex m_mutex; ///< For the members by rank, since ranks are written side by side.
    JobPlan m_plan;
    std::map<int, NodeCosts> m_costs; ///< By recorded rank.
    std::optional<Simulation> m_simulation;
    std::optional<JobExport> m_files;
    std::map<int, Outcome> m_outcomes;
};

} // namespace tracemend
