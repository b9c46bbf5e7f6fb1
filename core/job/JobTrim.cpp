#include "core/job/JobTrim.h"

#include "core/base/Text.h"
#include "core/export/TrimmedTraces.h"
#include "core/job/OwnFiles.h"

#include <fmt/format.h>
#include <regex>

namespace tracemend {

namespace {

std::string tablesNameOf(int rank)
{
    return fmt::format("trim.{}.tracemend", rank);
}

} // namespace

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

namespace {

bool keepsKernelWithoutItsCall(const Model& model)
{
    const Trace& trace = *model.trace;
    for (OpIndex op = trace.deviceBegin; op < trace.ops.size(); ++op) {
        const CallIndex call = trace.launch(op).call;
        if (model.state.ops[op].evidence != Evidence::ByHand || model.graph.nodeOf[op] == none || call == none)
            continue;
        const OpIndex caller = trace.calls[call].op;
        if (caller != none && model.scope.statuses[caller] == ExportStatus::Trimmed)
            return true;
    }
    return false;
}

/// Whether a repair gives an op that had a valid time another one, which begins or ends in another step.
bool movesOpToAnotherStep(const Model& model)
{
    const auto stepAt = [&](Nanos time) { return std::ranges::lower_bound(model.steps, time, {}, &Step::end); };
    const auto hasMoved = [&](OpIndex op) {
        const Op& read = model.trace->ops[op];
        const Op& now = model.state.ops[op];
        return read.timed() && !read.badTime &&
               (stepAt(read.start) != stepAt(now.start) || stepAt(read.end()) != stepAt(now.end()) ||
                model.iterations->at(read.start) != model.iterations->at(now.start));
    };
    return std::ranges::any_of(model.repairs, [&](const Repair& repair) {
        const auto* time = repair.as<action::SetTime>();
        const auto targets = time && time->start ? findOps(*model.trace, time->targets) : std::nullopt;
        return targets && std::ranges::any_of(*targets, hasMoved);
    });
}

} // namespace

JobTrim::JobTrim(const JobOptions& options, const Inputs& inputs, Progress& progress)
    : m_folder(*options.traceFolder), m_onlyRank(options.rank), m_inputs(inputs.paths()), m_progress(progress)
{
    std::vector<Path> outputs;
    for (const RankInput& input : inputs.ranks) {
        if (options.rank && input.rank != *options.rank)
            continue;
        outputs.push_back(m_folder / tablesNameOf(input.rank));
        if (input.host && input.host->kind != InputKind::Host)
            throw Failure(
                fmt::format("{} is {}, and only host and device traces can be written again; export it instead",
                            printable(input.host->path.string()), input.host->description));
        std::ranges::copy(trimmedPathsOf(m_folder, input.rank, input.host.has_value(), input.devices.size()),
                          std::back_inserter(outputs));
    }
    refuseClashes(outputs, m_inputs);
    refuseToReplaceOthers(outputs);
    outputs.insert(outputs.end(), options.otherFiles.begin(), options.otherFiles.end());
    refuseClashes(outputs, {});
    removeAbandonedFiles(m_folder);
}

void JobTrim::write(const Model& model)
{
    const Trace& trace = *model.trace;
    const std::vector<Path> paths =
        trimmedPathsOf(m_folder, trace.rank, trace.hostFile.has_value(), trace.deviceFiles.size());
    std::vector<std::unique_ptr<OutputFile>> files;
    const auto addFile = [&]() -> OutputFile& {
        return *files.emplace_back(std::make_unique<OutputFile>(paths[files.size()]));
    };
    // With no repair and no trim, the new traces say all that the old ones did.
    const bool needsTables = !model.repairs.empty() || trace.trimState;
    TrimWriter writer(model, needsTables ? tablesNameOf(trace.rank) : "", m_progress);
    if (trace.hostFile)
        writer.writeHostTrace(addFile());
    for (const TraceFile& device : trace.deviceFiles) {
        if (keepsAnyOf(model, device))
            writer.writeDeviceTrace(device, addFile());
    }
    if (files.empty())
        throw Failure(fmt::format("rank {} has nothing to write: all of its ops are trimmed or dropped", trace.rank));
    if (needsTables)
        writer.writeTables(*files.emplace_back(std::make_unique<OutputFile>(m_folder / tablesNameOf(trace.rank))));
    for (const auto& file : files)
        file->close();
    const std::lock_guard lock(m_mutex);
    m_files[trace.rank] = std::move(files);
    if (keepsKernelWithoutItsCall(model) || (!model.state.trim.keepsAll() && movesOpToAnotherStep(model)))
        m_repairedAcross.insert(trace.rank);
}

/// The files with the names of a trim that this one has not written, by rank.
std::multimap<int, Path> JobTrim::findEarlierFiles() const
{
    static const std::regex ownName(R"((?:host|(?:cycle\d+-)?device|trim)\.(\d{1,7})\.(?:json|tracemend))");
    std::set<Path> written;
    for (const auto& [rank, files] : m_files) {
        for (const auto& file : files)
            written.insert(file->target().filename());
    }
    std::multimap<int, Path> earlier;
    std::error_code error;
    for (const auto& entry : std::filesystem::directory_iterator(m_folder, error)) {
        const std::string name = entry.path().filename().string();
        std::smatch match;
        if (std::regex_match(name, match, ownName) && !written.contains(name))
            earlier.emplace(std::stoi(match.str(1)), entry.path());
    }
    return earlier;
}

/// Other processes may be trimming the ranks that this one was not given, so those stay.
void JobTrim::removeStaleFiles(JobResult& result) const
{
    std::vector<Path> stale;
    std::vector<Path> left;
    for (const auto& [rank, path] : findEarlierFiles()) {
        if (!m_onlyRank || rank == *m_onlyRank)
            (std::ranges::binary_search(result.diagnostics.world.absent, rank) ? left : stale).push_back(path);
    }
    std::ranges::copy(removeOwnFiles(stale, m_inputs), std::back_inserter(left));
    if (!left.empty())
        result.notes.push_back(fmt::format(
            "The folder also has {}, such as {}, which would be read with these. Remove those of another run.",
            counted(left.size(), "other file"), printable(std::ranges::min(left).string())));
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
    removeStaleFiles(result);
    for (const int rank : m_repairedAcross)
        result.notes.push_back(
            fmt::format("In rank {}, a repair links or moves an op from one iteration to another. The trim lacks what "
                        "lay around it, so its export can differ from that of the whole capture.",
                        rank));
    for (const Repair& repair : result.repairs.repairs) {
        if (repair.enabled && repair.reach() == Reach::World)
            result.notes.push_back(fmt::format("A trim cannot hold the repair \"{}\"; make it again on the new files.",
                                               printable(repair.label)));
    }
}

} // namespace tracemend
