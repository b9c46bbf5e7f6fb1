#include "core/job/JobTrim.h"

#include "core/base/Text.h"
#include "core/export/TrimmedTraces.h"

#include <fmt/format.h>

namespace tracemend {

std::vector<Path> trimmedPathsOf(const Path& folder, int rank, bool hasHostTrace, std::size_t deviceTraces)
{
    std::vector<Path> paths;
    if (hasHostTrace)
        paths.push_back(folder / fmt::format("host.{}.json", rank));
    for (std::size_t cycle = 0; cycle < deviceTraces; ++cycle)
        paths.push_back(folder /
                        fmt::format("{}device.{}.json", cycle == 0 ? "" : fmt::format("cycle{}-", cycle), rank));
    return paths;
}

JobTrim::JobTrim(const JobOptions& options, const Inputs& inputs, Progress& progress)
    : m_folder(*options.traceFolder), m_progress(progress)
{
    std::vector<Path> outputs;
    for (const RankInput& input : inputs.ranks) {
        if (input.host && input.host->kind != InputKind::Host)
            throw Failure(
                fmt::format("{} is {}, and only host and device traces can be written again; export it instead",
                            printable(input.host->path.string()), input.host->description));
        std::ranges::copy(trimmedPathsOf(m_folder, input.rank, input.host.has_value(), input.devices.size()),
                          std::back_inserter(outputs));
    }
    refuseClashes(outputs, inputs.paths());
    outputs.insert(outputs.end(), options.otherFiles.begin(), options.otherFiles.end());
    refuseClashes(outputs, {});
    removeAbandonedFiles(m_folder);
}

void JobTrim::write(const Model& model)
{
    const Trace& trace = *model.trace;
    const std::vector<Path> paths =
        trimmedPathsOf(m_folder, trace.rank, trace.hostFile.has_value(), trace.deviceFiles.size());
    std::vector<std::unique_ptr<OutputFile>>& files = m_files[trace.rank];
    files.clear();
    const auto addFile = [&]() -> OutputFile& {
        return *files.emplace_back(std::make_unique<OutputFile>(paths[files.size()]));
    };
    if (trace.hostFile) {
        writeTrimmedHostTrace(model, addFile(), m_progress);
        files.back()->close();
    }
    for (const TraceFile& device : trace.deviceFiles) {
        if (!keepsAnyOf(model, device))
            continue;
        writeTrimmedDeviceTrace(model, device, addFile(), m_progress);
        files.back()->close();
    }
}

void JobTrim::finish(JobResult& result)
{
    m_progress.check();
    for (const auto& [rank, files] : m_files) {
        for (const auto& file : files) {
            file->commit();
            result.written.push_back(file->target());
        }
    }
    for (const Repair& repair : result.repairs.repairs) {
        if (repair.enabled && !isInTrimmedTraces(repair))
            result.notes.push_back(fmt::format("A trace cannot hold the repair \"{}\"; make it again on the new files.",
                                               printable(repair.label)));
    }
}

} // namespace tracemend
