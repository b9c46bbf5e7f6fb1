#include "core/job/Job.h"
#include "core/base/Text.h"
#include "core/export/Resizing.h"
#include "core/job/JobExport.h"
#include "core/job/JobTrim.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

/// Trims a job whose files were cut to the iterations that are complete on every rank. False if that changes nothing.
bool keepCompleteIterations(const Verdict& verdict, Repairs& repairs)
{
    std::optional<Trim> common;
    Index fewest = none;
    for (const auto& rank : verdict.ranks) {
        fewest = std::min(fewest, static_cast<Index>(rank->iterations.size()));
        for (const Problem& problem : rank->problems) {
            const auto* own = lastEnabled<action::SetTrim>(problem.suggestion.repairs);
            if (problem.kind != ProblemKind::TruncatedFile || !own)
                continue;
            common = common.value_or(own->trim);
            common->iterations->first = std::max(common->iterations->first, own->trim.iterations->first);
            common->iterations->second = std::min(common->iterations->second, own->trim.iterations->second);
        }
    }
    if (!common || common->iterations->first > common->iterations->second || common->iterations->first >= fewest)
        return false;
    common->iterations->second = std::min(common->iterations->second, fewest - 1);
    repairs.push_back(makeTrim(*common));
    return true;
}

class Job {
public:
    Job(const Inputs& inputs, RepairsFile repairs, const JobOptions& options, Progress& progress)
        : m_options(options), m_progress(progress)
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
        m_simulatorProblems.resize(m_inputs.size());
        if (options.rank && lastEnabled<action::SetWorldSize>(m_result.repairs.repairs))
            throw Failure("another world size is for the whole job, so it cannot go with --rank");
        if (options.traceFolder)
            m_trim.emplace(options, inputs, progress);
        if (options.prefix)
            m_export.emplace(options, inputs.paths(), options.rank ? std::vector{*options.rank} : ranks, progress);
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
            bool again = m_options.fillRanks && !lastEnabled<action::FillRanks>(repairs);
            if (again)
                repairs.push_back(makeFillRanks(std::max(verdict.world.size, 2)));
            if (m_options.autoFix && round < mostRounds && !again) {
                again = keepCompleteIterations(verdict, repairs) || takeSuggestions(verdict.betweenRanks, repairs);
                for (const Problems& problems : verdict.ofRank)
                    again = takeSuggestions(problems, repairs) || again;
            }
            if (!again)
                break;
        }
        for (std::size_t at = 0; at < m_inputs.size(); ++at)
            std::ranges::copy(m_simulatorProblems[at], std::back_inserter(verdict.ofRank[at]));
        const int resized = m_options.rank ? 0 : resizedTo(repairs, verdict.world);
        if (resized > 0)
            checkResizable(verdict.world, resized);
        if (m_export && !verdict.anyError())
            m_export->finish(m_result, resized);
        if (m_trim && !verdict.anyError())
            m_trim->finish(m_result);
        return std::move(m_result);
    }

private:
    void runRank(std::size_t at)
    {
        const RankInput& input = *m_inputs[at];
        const RankOptions options{.earlier = m_options.loaded ? m_options.loaded(input.rank) : nullptr,
                                  .autoFix = m_options.autoFix};
        const AnalysisPtr analysis = openRank(input, m_result.repairs, options, m_progress);
        m_summaries[at] = analysis->summary;
        m_applied[at] = analysis->model->repairs;

        m_blocked = m_blocked || anyError(analysis->summary->problems);
        Forecast forecast;
        if (m_options.target == Target::AstraSim && !anyError(analysis->summary->problems))
            forecast = foretellSimulator(*analysis->model, m_options.dropHost, m_progress);
        m_simulatorProblems[at] = std::move(forecast.problems);
        if (m_trim && !m_blocked)
            m_trim->write(*analysis->model);
        if (!m_export || m_blocked)
            return;
        const Books& books = analysis->summary->books;
        if (Books::exported(books.host) + Books::exported(books.device) == 0)
            throw Failure(fmt::format(
                "rank {} has nothing to export: all of its {} and {} are unlinked, trimmed or dropped", input.rank,
                counted(Books::read(books.host), "operator"), counted(Books::read(books.device), "device op")));
        m_export->write(*analysis->model, std::move(forecast.shortened));
    }

    const JobOptions& m_options;
    Progress& m_progress;

    std::vector<const RankInput*> m_inputs;
    std::vector<std::shared_ptr<const RankSummary>> m_summaries;
    std::vector<Repairs> m_applied;
    std::vector<Problems> m_simulatorProblems;
    std::optional<JobExport> m_export;
    std::optional<JobTrim> m_trim;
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
    verdict.world = makeWorld(summaries, alone ? 0 : fillSize(repairs, summaries));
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
