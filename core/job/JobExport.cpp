#include "core/job/JobExport.h"

#include "core/base/Json.h"
#include "core/base/Limits.h"
#include "core/export/EtWriter.h"
#include "core/target/Configuration.h"
#include "core/target/Resizing.h"

#include <fmt/format.h>

#include <numeric>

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
void noteStaleRanks(const JobOptions& options, const std::vector<int>& written, std::vector<std::string>& notes)
{
    std::set<int> stale = isOneFile(options) || options.rank ? std::set<int>() : ranksUnderPrefix(options);
    for (const int rank : written)
        stale.erase(rank);
    if (!stale.empty())
        notes.push_back(fmt::format(
            "An earlier export left {} under this prefix, from {} on. Remove such files before you simulate.",
            counted(stale.size(), "other rank"), printable(etPathOf(options, *stale.begin()).string())));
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
    if (m_options.prefix->filename().empty())
        throw Failure(fmt::format("{0} names a folder; give a prefix for the files in it, such as {0}trace", prefix));

    std::vector<Path> outputs;
    for (const int rank : ranks)
        outputs.push_back(etPathOf(m_options, rank));
    if (m_options.target == Target::AstraSim && !m_options.rank) {
        outputs.push_back(besideEts(m_options, groupsSuffix));
        for (const Configuration& configuration : configurationsOf({}, false))
            outputs.push_back(besideEts(m_options, configuration.suffix));
    }
    refuseClashes(outputs, m_inputs);
    outputs.insert(outputs.end(), m_options.otherFiles.begin(), m_options.otherFiles.end());
    refuseClashes(outputs, {});
}

void JobExport::write(const Model& model, std::vector<ShortenedIdle> shortened)
{
    Written& written = m_written[model.trace->rank];
    written.file = std::make_unique<OutputFile>(etPathOf(m_options, model.trace->rank));
    written.path = written.file->temporary();
    written.shortened = std::move(shortened);
    written.costs = writeEt(model, *written.file, m_progress);
    written.file->close();
}

OutputFile& JobExport::addFile(Path path)
{
    return *m_finished.emplace_back(std::make_unique<OutputFile>(std::move(path)));
}

void JobExport::finish(JobResult& result, int resized)
{
    const World& world = result.diagnostics.world;
    std::vector<int> ranks(static_cast<std::size_t>(resized));
    std::iota(ranks.begin(), ranks.end(), 0);
    for (std::size_t at = 0; resized == 0 && at < world.ranks.size(); ++at)
        ranks.push_back(world.ranks[at].rank);
    checkPaths(ranks);
    for (const auto& [rank, written] : m_written)
        result.costs.add(written.costs);

    const bool forAstraSim = m_options.target == Target::AstraSim;
    AstraPlan plan = forAstraSim ? planForAstraSim(world) : resized > 0 ? planUnchanged(world) : AstraPlan();
    if (resized > 0)
        resize(world, resized, plan);
    if (forAstraSim) {
        result.simulator.emplace().hardware = fitHardware(world, result.diagnostics.multiRank, result.costs);
        result.simulator->hardware.ranks = resized > 0 ? resized : world.size;
    }
    const bool hasMemoryNodes = adaptRanks(result, plan, ranks, resized);
    if (forAstraSim)
        addSimulatorFiles(result, plan, hasMemoryNodes);

    m_progress.check();
    for (const auto& file : m_finished) {
        file->commit();
        result.written.push_back(file->target());
    }
    noteStaleRanks(m_options, ranks, result.notes);
}

bool JobExport::adaptRanks(JobResult& result, const AstraPlan& plan, const std::vector<int>& ranks, int resized)
{
    const World& world = result.diagnostics.world;
    const int modelRank = m_written.begin()->first;
    // Most copies differ from the one before only in their rank, so that their bytes can be copied.
    struct Copy {
        Path file;
        const std::vector<SimulatedComm>* comms = nullptr;
        AdaptedEt outcome;
    };
    std::optional<Copy> lastCopy;
    bool hasMemoryNodes = false;
    for (const int rank : ranks) {
        const bool isCopy = !m_written.contains(rank);
        Written& source = m_written.at(isCopy ? modelRank : rank);
        const auto planned = plan.byRank.find(world.find(rank) ? rank : modelRank);
        const AdaptOptions options{.rank = rank,
                                   .copyOf = isCopy ? std::optional(modelRank) : std::nullopt,
                                   .worldSize = resized,
                                   .dropHost = m_options.dropHost,
                                   .forAstraSim = result.simulator.has_value(),
                                   .comms = planned == plan.byRank.end() ? nullptr : &planned->second,
                                   .shortened = source.shortened,
                                   .memoryBytesPerSecond =
                                       result.simulator ? result.simulator->hardware.memoryBytesPerSecond : 0};
        if (!isCopy && !options.dropHost && !options.comms) {
            m_finished.push_back(std::move(source.file));
            continue;
        }
        OutputFile& file = addFile(etPathOf(m_options, rank));
        const bool repeats = isCopy && lastCopy && (!options.comms || *options.comms == *lastCopy->comms);
        if (repeats)
            copyEt(lastCopy->file, file, rank, m_progress);
        const AdaptedEt outcome = repeats ? lastCopy->outcome : adaptEt(source.path, file, options, m_progress);
        file.close();
        if (isCopy && !repeats && !file.temporary().empty())
            lastCopy = Copy{file.temporary(), options.comms, outcome};
        if (!isCopy && rank != modelRank)
            source.file.reset();

        for (const auto& [what, count] : outcome.adaptations)
            result.adaptations[what] += count;
        hasMemoryNodes |= outcome.hasMemoryNodes;
        if (result.simulator)
            result.simulator->replayOnly.push_back(outcome.replayOnly);
    }
    return hasMemoryNodes;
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
    setup.flags = fmt::format("--workload-configuration={0} --comm-group-configuration={0}{1}", prefix, groupsSuffix);
    setup.command =
        fmt::format("AstraSim_Analytical_Congestion_Unaware --workload-configuration={} --comm-group-configuration={}",
                    shellWord(prefix), shellWord(prefix + std::string(groupsSuffix)));
    for (const Configuration& configuration : configurationsOf(setup.hardware, hasMemoryNodes)) {
        const Path path = besideEts(m_options, configuration.suffix);
        setup.command +=
            fmt::format(" {}={}", configuration.option, shellWord(prefix + std::string(configuration.suffix)));
        if (isUsersOwn(path))
            result.notes.push_back(
                fmt::format("Kept {}, which has been edited. It must suit {} ranks; delete it to get a new one.",
                            printable(path.string()), setup.hardware.ranks));
        else
            addFile(path).write(configuration.text);
    }
    if (hasMemoryNodes)
        result.notes.emplace_back("The ETs have memory nodes, so the remote memory has a default of 50 GB/s and 1 us.");
}

} // namespace tracemend
