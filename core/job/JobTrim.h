#pragma once

#include "core/base/OutputFile.h"
#include "core/job/Job.h"

#include <mutex>
#include <set>

namespace tracemend {

/// The host and device traces that a job writes again, repaired and trimmed.
class JobTrim {
public:
    /// Throws Failure if a rank is not given as traces, or if a file would replace an input or another output.
    JobTrim(const JobOptions& options, const Inputs& inputs, Progress& progress);

    /// Replaces what was written of that rank before.
    void write(const Model& model);
    /// Puts all the files in their places.
    void finish(JobResult& result);

private:
    std::multimap<int, Path> findEarlierFiles() const;
    void removeStaleFiles(JobResult& result) const;

    Path m_folder;
    std::optional<int> m_onlyRank;
    std::vector<Path> m_inputs;
    Progress& m_progress;
    std::mutex m_mutex; ///< For the members by rank, since ranks are written side by side.
    std::map<int, std::vector<std::unique_ptr<OutputFile>>> m_files;
    std::set<int> m_repairedAcross; ///< The ranks with a repair that reaches from one iteration to another.
};

/// Where a trim into a folder may write a rank: its host trace if it has one, and then each device trace.
std::vector<Path> trimmedPathsOf(const Path& folder, int rank, bool hasHostTrace, std::size_t deviceTraces);

} // namespace tracemend
