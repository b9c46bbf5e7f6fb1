#include "core/job/Job.h"

#include "core/base/Json.h"
#include "core/export/EtAdapter.h"
#include "core/export/EtWriter.h"
#include "core/io/Limits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

class Job {
public:
    Job(const Inputs& inputs, RepairsFile repairs, const JobOptions& options, Progress& progress)
        : m_options(options), m_progress(progress), m_inputPaths(inputs.paths())
    {
        m_result.repairs = std::move(repairs);
        m_result.notes = inputs.notes;
        std::vector<int> ranks;
        for (const RankInput& input : inputs.ranks) {
            ranks.push_back(input.rank);
            if (!options.rank || *options.rank == input.rank)
                m_inputs.push_back(&input);
        }
        if (m_inputs.empty())
            throw Failure(
                fmt::format("the inputs have no rank {}; they have {}", *options.rank, fmt::join(ranks, ", ")));
        m_result.repairs.checkSharesRank(ranks);
        m_summaries.resize(m_inputs.size());
        m_applied.resize(m_inputs.size());
        checkPrefix(m_inputs.size());
        checkOutputs(ranks);
    }

    JobResult run()
    {
        Repairs& repairs = m_result.repairs.repairs;
        Verdict& verdict = m_result.verdict;
        constexpr int mostRounds = 3;
        for (int round = 1;; ++round) {
            for (std::size_t at = 0; at < m_inputs.size(); ++at) {
                if (!m_summaries[at] || m_applied[at] != repairsOfRank(repairs, m_inputs[at]->rank))
                    runRank(at);
            }
            verdict = judge(m_summaries, repairs, m_options.target, m_options.rank.has_value());
            bool again = m_options.fillRanks && fillSize(repairs) == 0;
            if (again)
                repairs.push_back(makeFillRanks(std::max(verdict.world.size, 2)));
            if (m_options.autoFix && round < mostRounds && !again) {
                again = takeSuggestions(verdict.betweenRanks, repairs);
                for (const Problems& problems : verdict.ofRank)
                    again = takeSuggestions(problems, repairs) || again;
            }
            if (!again)
                break;
        }
        if (m_options.prefix && !verdict.anyError())
            finishExport();
        return std::move(m_result);
    }

private:
    bool isOneFile() const
    {
        return m_options.prefix && (m_options.prefixIsFile || m_options.prefix->extension() == ".et");
    }

    void checkPrefix(std::size_t ranks) const
    {
        if (isOneFile() && ranks > 1)
            throw Failure(
                fmt::format("{} names one file, but there are {} ranks; leave out \".et\", or choose one with --rank",
                            printable(m_options.prefix->string()), ranks));
        if (m_options.prefix && m_options.prefix->filename().empty())
            throw Failure(fmt::format("{0} names a folder; give a prefix for the files in it, such as {0}trace",
                                      printable(m_options.prefix->string())));
    }

    void checkOutputs(const std::vector<int>& ranks) const
    {
        if (!m_options.prefix)
            return;
        std::vector<Path> outputs;
        for (const int rank : ranks) {
            if (!m_options.rank || *m_options.rank == rank)
                outputs.push_back(pathOf(rank));
        }
        if (m_options.target == Target::AstraSim && !m_options.rank)
            outputs.emplace_back(m_options.prefix->string() + ".groups.json");
        outputs.insert(outputs.end(), m_options.otherFiles.begin(), m_options.otherFiles.end());
        refuseClashes(outputs, {});
        refuseClashes(std::span(outputs).first(outputs.size() - m_options.otherFiles.size()), m_inputPaths);
    }

    /// A simulator takes every file under the prefix, so an earlier export's further ranks would join this one's.
    void noteStaleRanks()
    {
        if (isOneFile() || m_options.rank)
            return;
        const std::string stem = m_options.prefix->filename().string() + '.';
        std::set<std::uint64_t> stale;
        std::error_code error;
        for (const auto& entry :
             std::filesystem::directory_iterator(std::filesystem::absolute(*m_options.prefix).parent_path(), error)) {
            const std::string name = entry.path().stem().string();
            const auto rank = name.starts_with(stem) && entry.path().extension() == ".et"
                                  ? parseInteger(name.substr(stem.size()))
                                  : std::nullopt;
            if (rank && *rank < limits::ranks && !m_result.verdict.world.find(static_cast<int>(*rank)))
                stale.insert(*rank);
        }
        if (!stale.empty())
            m_result.notes.push_back(fmt::format(
                "An earlier export left {} under this prefix, from {} on. Remove such files before you simulate.",
                counted(stale.size(), "other rank"), printable(pathOf(static_cast<int>(*stale.begin())).string())));
    }

    Path pathOf(int rank) const
    {
        return isOneFile() ? *m_options.prefix : Path(fmt::format("{}.{}.et", m_options.prefix->string(), rank));
    }

    void runRank(std::size_t at)
    {
        const RankInput& input = *m_inputs[at];
        const RankOptions options{.earlier = m_options.loaded ? m_options.loaded(input.rank) : nullptr,
                                  .autoFix = m_options.autoFix};
        const AnalysisPtr analysis = openRank(input, m_result.repairs, options, m_progress);
        m_summaries[at] = analysis->summary;
        m_applied[at] = analysis->model->repairs;

        m_blocked = m_blocked || anyError(analysis->summary->problems);
        if (!m_options.prefix || m_blocked)
            return;
        const Books& books = analysis->summary->books;
        if (Books::exported(books.host) + Books::exported(books.device) == 0)
            throw Failure(fmt::format(
                "rank {} has nothing to export: all of its {} and {} are unlinked, trimmed or dropped", input.rank,
                counted(Books::read(books.host), "operator"), counted(Books::read(books.device), "device op")));
        std::unique_ptr<OutputFile>& file = m_files[input.rank] =
            std::make_unique<OutputFile>(pathOf(input.rank), m_inputPaths);
        writeEt(*analysis->model, *file, m_progress);
        file->close();
    }

    void finishExport()
    {
        const World& world = m_result.verdict.world;
        const bool forAstraSim = m_options.target == Target::AstraSim;
        const AstraPlan plan = forAstraSim ? planForAstraSim(world) : AstraPlan();
        checkPrefix(world.ranks.size());
        std::vector<std::unique_ptr<OutputFile>> finished;
        const bool anyCopy = std::ranges::any_of(world.ranks, &World::Rank::isCopy);
        for (const World::Rank& rank : world.ranks) {
            if (!forAstraSim && !m_options.dropHost && !rank.isCopy())
                continue;
            AdaptOptions options{rank.rank, std::nullopt, m_options.dropHost,
                                 forAstraSim ? &plan.byRank.at(rank.rank) : nullptr};
            if (rank.isCopy())
                options.copyOf = rank.source->rank;
            OutputFile& file = *finished.emplace_back(std::make_unique<OutputFile>(pathOf(rank.rank), m_inputPaths));
            adaptEt(m_files.at(rank.source->rank)->temporary(), file, options, m_result.adaptations, m_progress);
            file.close();
            if (!anyCopy)
                m_files.erase(rank.rank);
        }
        for (auto& entry : m_files) {
            if (!forAstraSim && !m_options.dropHost)
                finished.push_back(std::move(entry.second));
        }
        if (forAstraSim)
            addGroupsFile(plan, finished);
        m_progress.check();
        for (const auto& file : finished) {
            file->commit();
            m_result.written.push_back(file->target());
        }
        noteStaleRanks();
    }

    void addGroupsFile(const AstraPlan& plan, std::vector<std::unique_ptr<OutputFile>>& finished)
    {
        if (m_options.rank) {
            m_result.notes.emplace_back("One rank alone cannot settle sizes or groups; for a whole run, export all the "
                                        "ranks' ETs again with --target astra-sim.");
            return;
        }
        const std::string prefix = std::filesystem::absolute(*m_options.prefix).lexically_normal().string();
        finished.emplace_back(std::make_unique<OutputFile>(m_options.prefix->string() + ".groups.json", m_inputPaths))
            ->write(jsonText(Json(plan.groups)) + '\n');
        m_result.simulatorFlags =
            fmt::format("--workload-configuration={0} --comm-group-configuration={0}.groups.json", prefix);
        if (contains(prefix, "empty") && !plan.groups.empty())
            m_result.notes.emplace_back(
                "ASTRA-sim ignores a groups file whose path contains \"empty\"; move the files first.");
    }

    const JobOptions& m_options;
    Progress& m_progress;
    std::vector<Path> m_inputPaths;
    std::vector<const RankInput*> m_inputs;
    std::vector<std::shared_ptr<const RankSummary>> m_summaries;
    std::vector<Repairs> m_applied;
    std::map<int, std::unique_ptr<OutputFile>> m_files; ///< Each rank's plain ET, not yet in its place.
    bool m_blocked = false;
    JobResult m_result;
};

} // namespace

bool Verdict::anyError() const
{
    return tracemend::anyError(betweenRanks) || std::ranges::any_of(ofRank, tracemend::anyError);
}

Verdict judge(std::vector<std::shared_ptr<const RankSummary>> ranks, const Repairs& repairs, Target target, bool alone)
{
    Verdict verdict;
    verdict.ranks = std::move(ranks);
    std::vector<const RankSummary*> summaries;
    for (const auto& summary : verdict.ranks)
        summaries.push_back(summary.get());
    verdict.world = makeWorld(summaries, alone ? 0 : fillSize(repairs));
    for (const RankSummary* summary : summaries)
        verdict.ofRank.push_back(problemsInWorld(*summary, verdict.world, target));
    if (!alone)
        verdict.betweenRanks = checkRanks(verdict.world, target);
    verdict.together = runTogether(verdict.world, target, verdict.betweenRanks);
    std::ranges::move(checkSelectors(verdict.world, repairs, alone), std::back_inserter(verdict.betweenRanks));
    const auto* trim = lastEnabled<action::SetTrim>(repairs);
    for (Problem& problem : verdict.betweenRanks) {
        if (trim && trim->trim.times && !problem.ops.empty()) {
            problem.cause += " The trim is a stretch of time, which cuts each rank at another point of its program.";
            problem.advice = "Trim a run of several ranks by iterations.";
        }
    }
    return verdict;
}

JobResult runJob(const Inputs& inputs, RepairsFile repairs, const JobOptions& options, Progress& progress)
{
    return Job(inputs, std::move(repairs), options, progress).run();
}

} // namespace tracemend
