#include "core/job/Job.h"
#include "core/base/Text.h"
#include "core/job/JobExport.h"
#include "core/job/JobTrim.h"
#include "core/target/Resizing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

/// Trims a job whose files were cut to the iterations that are complete on every rank. False if that changes nothing.
bool keepCompleteIterations(const JobDiagnostics& diagnostics, Repairs& repairs)
{
    std::optional<Trim> common;
    Index fewest = none;
    for (const auto& rank : diagnostics.ranks) {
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
        JobDiagnostics& diagnostics = m_result.diagnostics;
        constexpr int mostRounds = 3;
        for (int round = 1;; ++round) {
            for (std::size_t at = 0; at < m_inputs.size(); ++at) {
                if (!m_summaries[at] || m_applied[at] != repairsOfRank(repairs, m_inputs[at]->rank))
                    runRank(at);
            }
            diagnostics = checkJob(m_summaries, repairs, m_options.target, m_options.rank.has_value());
            bool again = m_options.fillRanks && !lastEnabled<action::FillRanks>(repairs);
            if (again)
                repairs.push_back(makeFillRanks(std::max(diagnostics.world.size, 2)));
            if (m_options.autoFix && round < mostRounds && !again) {
                again =
                    keepCompleteIterations(diagnostics, repairs) || takeSuggestions(diagnostics.betweenRanks, repairs);
                for (const Problems& problems : diagnostics.ofRank)
                    again = takeSuggestions(problems, repairs) || again;
            }
            if (!again)
                break;
        }
        for (std::size_t at = 0; at < m_inputs.size(); ++at)
            std::ranges::copy(m_simulatorProblems[at], std::back_inserter(diagnostics.ofRank[at]));
        const int resized = m_options.rank ? 0 : resizedTo(repairs, diagnostics.world);
        if (resized > 0)
            checkResizable(diagnostics.world, resized);
        if (m_export && !diagnostics.anyError())
            m_export->finish(m_result, resized);
        if (m_trim && !diagnostics.anyError())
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
        Forecast prediction;
        if (m_options.target == Target::AstraSim && !anyError(analysis->summary->problems))
            prediction = predictSimulator(*analysis->model, m_options.dropHost, m_progress);
        m_simulatorProblems[at] = std::move(prediction.problems);
        if (m_trim && !m_blocked)
            m_trim->write(*analysis->model);
        if (!m_export || m_blocked)
            return;
        const ExportCounts& counts = analysis->summary->counts;
        if (ExportCounts::exported(counts.host) + ExportCounts::exported(counts.device) == 0)
            throw Failure(
                fmt::format("rank {} has nothing to export: all of its {} and {} are unlinked, trimmed or dropped",
                            input.rank, counted(ExportCounts::read(counts.host), "operator"),
                            counted(ExportCounts::read(counts.device), "device op")));
        m_export->write(*analysis->model, std::move(prediction.shortened));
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

bool JobDiagnostics::anyError() const
{
    return tracemend::anyError(betweenRanks) || std::ranges::any_of(ofRank, tracemend::anyError);
}

JobDiagnostics checkJob(std::vector<std::shared_ptr<const RankSummary>> ranks, const Repairs& repairs, Target target,
                        bool alone)
{
    JobDiagnostics diagnostics;
    diagnostics.ranks = std::move(ranks);
    std::vector<const RankSummary*> summaries;
    for (const auto& summary : diagnostics.ranks)
        summaries.push_back(summary.get());
    diagnostics.world = makeWorld(summaries, alone ? 0 : fillSize(repairs, summaries));
    for (const RankSummary* summary : summaries)
        diagnostics.ofRank.push_back(problemsInWorld(*summary, diagnostics.world, target));
    if (!alone)
        diagnostics.betweenRanks = checkRanks(diagnostics.world, target);
    diagnostics.multiRank = replayRanks(diagnostics.world, target, diagnostics.betweenRanks);
    std::ranges::move(checkSelectors(diagnostics.world, repairs, alone), std::back_inserter(diagnostics.betweenRanks));
    const auto* trim = lastEnabled<action::SetTrim>(repairs);
    for (Problem& problem : diagnostics.betweenRanks) {
        if (trim && trim->trim.times && !problem.ops.empty()) {
            problem.cause += " The trim is a time range, which cuts each rank at another point of its program.";
            problem.advice = "Trim a run of several ranks by iterations.";
        }
    }
    return diagnostics;
}

JobResult runJob(const Inputs& inputs, RepairsFile repairs, const JobOptions& options, Progress& progress)
{
    return Job(inputs, std::move(repairs), options, progress).run();
}

} // namespace tracemend
