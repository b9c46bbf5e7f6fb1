#pragma once

#include "core/base/OutputFile.h"
#include "core/export/EtAdapter.h"
#include "core/job/Job.h"

namespace tracemend {

/// The files of one job. Each rank is written while it is in memory, and adapted once all ranks are known.
class JobExport {
public:
    /// Throws Failure if the prefix does not fit these ranks, or if a file would replace an input or another output.
    JobExport(const JobOptions& options, std::vector<Path> inputs, const std::vector<int>& ranks, Progress& progress);

    /// Replaces what was written of that rank before.
    void write(const Model& model, std::vector<ShortenedIdle> shortened);
    /// Adapts the ranks, and puts all the files in their places. `resized` is the number of ranks to export, or 0.
    void finish(JobResult& result, int resized);

private:
    /// A rank's plain ET, not yet in its place.
    struct Written {
        std::unique_ptr<OutputFile> file;
        Path path; ///< Where its content lies.
        std::vector<ShortenedIdle> shortened;
        CostTotals costs;
    };

    void checkPaths(const std::vector<int>& ranks) const;
    OutputFile& addFile(Path path);
    /// Returns whether any rank has memory nodes.
    bool adaptRanks(JobResult& result, const AstraPlan& plan, const std::vector<int>& ranks, int resized);
    void addSimulatorFiles(JobResult& result, const AstraPlan& plan, bool hasMemoryNodes);

    const JobOptions& m_options;
    std::vector<Path> m_inputs;
    Progress& m_progress;
    std::map<int, Written> m_written;
    std::vector<std::unique_ptr<OutputFile>> m_finished;
};

/// Where a job writes a rank.
Path etPathOf(const JobOptions& options, int rank);
/// The ranks that have a file under the job's prefix now.
std::set<int> ranksUnderPrefix(const JobOptions& options);

} // namespace tracemend
