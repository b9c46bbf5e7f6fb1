#pragma once

#include "core/base/OutputFile.h"
#include "core/job/Job.h"
#include "core/target/JobPlan.h"

#include <mutex>

namespace tracemend {

/// The files of one export. Each is written once, beside its place, and all are put in their places together.
class JobExport {
public:
    /// Throws Failure if the prefix does not fit these ranks, or if a file would replace an input or another output.
    JobExport(const JobOptions& options, std::vector<Path> inputs, const std::vector<int>& ranks, Progress& progress);

    /// Throws as the constructor does.
    void checkPaths(const std::vector<int>& ranks) const;
    /// Replaces what was written of that rank before.
    CostTotals write(const ExportGraph& graph);
    /// Writes a rank with the nodes of one that has been written. False if that cannot be read back.
    bool copy(int written, int rank);
    /// Adds the simulator's files, and puts all files in their places.
    void finish(JobResult& result, const JobPlan& plan, bool hasMemoryNodes);

private:
    std::unique_ptr<OutputFile>& fileOf(int rank);
    OutputFile& addFile(Path path);
    void addSimulatorFiles(JobResult& result, const AstraPlan& plan, bool hasMemoryNodes);

    const JobOptions& m_options;
    std::vector<Path> m_inputs;
    Progress& m_progress;
    std::mutex m_mutex; ///< For the members by rank, since ranks are written side by side.
    std::map<int, std::unique_ptr<OutputFile>> m_ets;
    std::vector<std::unique_ptr<OutputFile>> m_others;
};

/// Where a job writes a rank.
Path etPathOf(const JobOptions& options, int rank);
/// The ranks that have a file under the job's prefix now.
std::set<int> ranksUnderPrefix(const JobOptions& options);

} // namespace tracemend
