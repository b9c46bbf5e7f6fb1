#include "core/job/JobExport.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Limits.h"
#include "core/base/Numbers.h"
#include "core/export/EtWriter.h"
#include "core/job/OwnFiles.h"
#include "core/target/Configuration.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

constexpr std::string_view groupsSuffix = ".groups.json";

bool isOneFile(const JobOptions& options)
{
    return options.prefixIsFile || options.prefix->extension() == ".et";
}

Path besideEts(const JobOptions& options, std::string_view suffix)
{
    return options.prefix->string() + std::string(suffix);
}

/// A simulator takes every file under the prefix, so an earlier export's further ranks would join this one's.
/// The absent ranks of this job stay, since other processes may be exporting them.
void removeStaleRanks(const JobOptions& options, const std::vector<int>& written, std::span<const Path> inputs,
                      JobResult& result)
{
    std::set<int> ranks = ranksUnderPrefix(options);
    for (const int rank : written)
        ranks.erase(rank);
    std::vector<Path> stale;
    std::vector<Path> left;
    for (const int rank : ranks)
        (std::ranges::binary_search(result.diagnostics.world.absent, rank) ? left : stale)
            .push_back(etPathOf(options, rank));
    std::ranges::copy(removeOwnFiles(stale, inputs), std::back_inserter(left));
    if (!left.empty())
        result.notes.push_back(fmt::format(
            "This prefix also has {}, from {} on. If such a file is of another run, remove it before you simulate.",
            counted(left.size(), "other rank"), printable(left.front().string())));
}

/// Those of an earlier export for the simulator, but for what the user has edited.
void removeSimulatorFiles(const JobOptions& options)
{
    std::error_code error;
    bool anyRemoved = false;
    for (const Configuration& configuration : configurationsOf({}, false)) {
        const Path path = besideEts(options, configuration.suffix);
        if (std::filesystem::is_regular_file(path, error) && !readIfEdited(path))
            anyRemoved = std::filesystem::remove(path, error) || anyRemoved;
    }
    if (anyRemoved)
        std::filesystem::remove(besideEts(options, groupsSuffix), error);
}

} // namespace

Path etPathOf(const JobOptions& options, int rank)
{
    return isOneFile(options) ? *options.prefix : besideEts(options, fmt::format(".{}.et", rank));
}

std::set<int> ranksUnderPrefix(const JobOptions& options)
{
    const std::string stem = options.prefix->filename().string() + '.';
    std::set<int> ranks;
    std::error_code error;
    const Path folder = std::filesystem::absolute(*options.prefix, error).parent_path();
    for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        const std::string name = entry.path().stem().string();
        if (!name.starts_with(stem) || entry.path().extension() != ".et")
            continue;
        if (const auto rank = parseInteger(name.substr(stem.size())); rank && *rank < limits::ranks)
            ranks.insert(static_cast<int>(*rank));
    }
    return ranks;
}

JobExport::JobExport(const JobOptions& options, std::vector<Path> inputs, const std::vector<int>& ranks,
                     Progress& progress)
    : m_options(options), m_inputs(std::move(inputs)), m_progress(progress)
{
    checkPaths(ranks);
    removeAbandonedFiles(options.prefix->parent_path());
}

void JobExport::checkPaths(const std::vector<int>& ranks) const
{
    const std::string prefix = printable(m_options.prefix->string());
    if (isOneFile(m_options) && ranks.size() > 1)
        throw Failure(
            fmt::format("{} names one file, but there are {} ranks; leave out \".et\", or choose one with --rank",
                        prefix, ranks.size()));
    if (const Path name = m_options.prefix->filename(); name.empty() || name == "." || name == "..")
        throw Failure(fmt::format("{} names a folder; give a prefix for the files in it, such as {}", prefix,
                                  printable((*m_options.prefix / "trace").string())));

    std::vector<Path> outputs;
    for (const int rank : ranks)
        outputs.push_back(etPathOf(m_options, rank));
    refuseClashes(outputs, m_inputs);
    if (isOneFile(m_options))
        refuseToReplaceCapture(*m_options.prefix);
    else
        refuseToReplaceOthers(outputs);
    if (m_options.target == Target::AstraSim && !m_options.rank) {
        outputs.push_back(besideEts(m_options, groupsSuffix));
        for (const Configuration& configuration : configurationsOf({}, false))
            outputs.push_back(besideEts(m_options, configuration.suffix));
    }
    refuseClashes(outputs, m_inputs);
    outputs.insert(outputs.end(), m_options.otherFiles.begin(), m_options.otherFiles.end());
    refuseClashes(outputs, {});
}

std::unique_ptr<OutputFile>& JobExport::fileOf(int rank)
{
    const std::lock_guard lock(m_mutex);
    return m_ets[rank];
}

CostTotals JobExport::write(const ExportGraph& graph)
{
    std::unique_ptr<OutputFile>& file = fileOf(graph.rank);
    file = std::make_unique<OutputFile>(etPathOf(m_options, graph.rank));
    const CostTotals costs = writeEt(graph, *file, m_progress);
    file->close();
    return costs;
}

bool JobExport::copy(int written, int rank)
{
    const Path& from = fileOf(written)->temporary();
    if (from.empty())
        return false;
    std::unique_ptr<OutputFile>& file = fileOf(rank);
    file = std::make_unique<OutputFile>(etPathOf(m_options, rank));
    copyEt(from, *file, rank, m_progress);
    file->close();
    return true;
}

OutputFile& JobExport::addFile(Path path)
{
    return *m_others.emplace_back(std::make_unique<OutputFile>(std::move(path)));
}

void JobExport::finish(JobResult& result, const JobPlan& plan, bool hasMemoryNodes)
{
    if (result.simulator)
        addSimulatorFiles(result, plan.communication, hasMemoryNodes);
    if (result.diagnostics.anyError())
        return;
    m_progress.check();
    const auto commit = [&result](OutputFile& file) {
        file.commit();
        result.written.push_back(file.target());
    };
    for (const auto& [rank, file] : m_ets)
        commit(*file);
    for (const auto& file : m_others)
        commit(*file);
    if (m_options.rank || isOneFile(m_options))
        return;
    removeStaleRanks(m_options, plan.ranks, m_inputs, result);
    if (!result.simulator)
        removeSimulatorFiles(m_options);
}

void JobExport::addSimulatorFiles(JobResult& result, const AstraPlan& plan, bool hasMemoryNodes)
{
    if (m_options.rank) {
        result.notes.emplace_back("One rank alone cannot settle sizes or groups; for a whole run, export all the "
                                  "ranks' ETs again with --target astra-sim.");
        return;
    }
    const std::string prefix = std::filesystem::absolute(*m_options.prefix).lexically_normal().string();
    if (contains(prefix, "empty") && !plan.groups.empty())
        result.notes.emplace_back(
            "ASTRA-sim ignores a groups file whose path contains \"empty\"; move the files first.");
    addFile(besideEts(m_options, groupsSuffix)).write(jsonText(Json(plan.groups)) + '\n');

    SimulatorSetup& setup = *result.simulator;
    setup.flags = fmt::format("--workload-configuration={} --comm-group-configuration={}", shellWord(prefix),
                              shellWord(prefix + std::string(groupsSuffix)));
    setup.command = "AstraSim_Analytical_Congestion_Unaware " + setup.flags;
    std::vector<Configuration> configurations = configurationsOf(setup.hardware, hasMemoryNodes);
    std::vector<std::string> edited;
    for (Configuration& configuration : configurations) {
        const Path path = besideEts(m_options, configuration.suffix);
        setup.command +=
            fmt::format(" {}={}", configuration.option, shellWord(prefix + std::string(configuration.suffix)));
        if (auto text = readIfEdited(path)) {
            configuration.text = std::move(*text);
            edited.push_back(printable(path.string()));
            result.notes.push_back(fmt::format(
                "Kept {}, which has been edited, so the simulator's time is not predicted. Delete it to get a new one.",
                edited.back()));
            setup.predicted.reset();
        } else {
            addFile(path).write(configuration.text);
        }
    }
    if (const std::string misfit =
            findMisfit(configurations[0].text, configurations[1].text, setup.hardware.network.ranks);
        !misfit.empty()) {
        Problem& problem = result.diagnostics.betweenRanks.emplace_back(
            ProblemKind::ConfigurationMismatch, 1,
            fmt::format("The edited {} no longer fits the export", fmt::join(edited, " or ")), misfit);
        problem.suggestion.text = "correct the file, or delete it to get a new one";
        result.simulator.reset();
        return;
    }
    if (hasMemoryNodes)
        result.notes.emplace_back("The ETs have memory nodes, so the remote memory has a default of 50 GB/s and 1 us.");
}

} // namespace tracemend
