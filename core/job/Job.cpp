#include "core/job/Job.h"
#include "core/base/Format.h"
#include "core/base/Parallel.h"
#include "core/diagnose/Deadlock.h"
#include "core/diagnose/PossibleCommunication.h"
#include "core/diagnose/SelectorChecks.h"
#include "core/diagnose/TargetProblems.h"
#include "core/job/JobTrim.h"
#include "core/job/RankExporter.h"
#include "core/target/Resizing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <numeric>
#include <utility>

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
        m_result.target = options.target;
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
        m_held.resize(m_inputs.size());
        if (options.rank && lastEnabled<action::SetWorldSize>(m_result.repairs.repairs))
            throw Failure("another world size is for the whole job, so it cannot go with --rank");
        if (options.gpusPerNode > 0 && (options.target != Target::AstraSim || options.rank))
            throw Failure(
                "--gpus-per-node describes the network of a whole job, so it needs --target astra-sim and all ranks");
        if (options.traceFolder)
            m_trim.emplace(options, inputs, progress);
        m_exporter.emplace(options, inputs.paths(), options.rank ? std::vector{*options.rank} : ranks, progress);
        const Repairs& given = m_result.repairs.repairs;
        m_needsAllRanks = options.target == Target::AstraSim || options.repetitions > 1 || options.fillRanks ||
                          lastEnabled<action::FillRanks>(given) || lastEnabled<action::SetWorldSize>(given);
    }

    JobResult run()
    {
        constexpr int mostRounds = 5;
        for (int round = 1; checkRanksAndRepair(round < mostRounds);)
            ++round;

        JobDiagnostics& diagnostics = m_result.diagnostics;
        const int resized = m_options.rank ? 0 : resizedTo(m_result.repairs.repairs, diagnostics.world);
        if (resized > 0)
            checkResizable(diagnostics.world, resized);
        if (!diagnostics.anyError()) {
            m_exporter->plan(diagnostics, resized);
            if (m_needsAllRanks)
                exportAllRanks();
            m_exporter->finish(m_result);
        }
        if (m_trim && !diagnostics.anyError())
            m_trim->finish(m_result);
        return std::move(m_result);
    }

private:
    /// Checks the ranks whose repairs have changed, and then the job. True if that has added repairs.
    bool checkRanksAndRepair(bool mayFix)
    {
        Repairs& repairs = m_result.repairs.repairs;
        JobDiagnostics& diagnostics = m_result.diagnostics;
        // The transfers come from the recorded times, so a second pass does not change them again.
        for (int pass = 0; pass < 2; ++pass) {
            std::vector<std::size_t> stale;
            for (std::size_t at = 0; at < m_inputs.size(); ++at) {
                if (isStale(at))
                    stale.push_back(at);
            }
            forEachBatch(stale, [this](std::span<const std::size_t> batch) { checkRanks(batch); });
            if (!stale.empty() || pass == 0)
                diagnostics = checkJob(m_summaries, repairs, m_options.target, m_options.rank.has_value());
        }

        if (m_options.fillRanks && !lastEnabled<action::FillRanks>(repairs)) {
            repairs.push_back(makeFillRanks(std::max(diagnostics.world.size, 2)));
            return true;
        }
        if (!m_options.autoFix || !mayFix)
            return false;
        bool added = keepCompleteIterations(diagnostics, repairs) || takeSuggestions(diagnostics.betweenRanks, repairs);
        for (const Problems& problems : diagnostics.ofRank)
            added = takeSuggestions(problems, repairs) || added;
        return added;
    }

    bool isStale(std::size_t at) const
    {
        const int rank = m_inputs[at]->rank;
        return !m_summaries[at] || m_applied[at] != repairsOfRank(m_result.repairs.repairs, rank) ||
               m_summaries[at]->transfers != m_result.diagnostics.transfersOf(rank);
    }

    /// Roughly how much text a rank's files hold.
    std::uint64_t bytesOf(std::size_t at) const
    {
        std::uint64_t bytes = m_inputs[at]->host ? m_inputs[at]->host->estimatedSize : 0;
        for (const InputFile& device : m_inputs[at]->devices)
            bytes += device.estimatedSize;
        return bytes;
    }

    /// The ranks of a batch are in memory together. They stay there while all are small, and the last batch always
    /// does, so that most jobs are read once.
    void forEachBatch(std::span<const std::size_t> ranks, const std::function<void(std::span<const std::size_t>)>& run)
    {
        constexpr std::uint64_t mostHeldBytes = std::uint64_t{1} << 30; // of input
        std::span<const std::size_t> batch;
        for (; !ranks.empty(); ranks = ranks.subspan(batch.size())) {
            for (const std::size_t at : m_readBytes > mostHeldBytes ? batch : batch.first(0))
                m_held[at].reset();
            std::size_t count = 1;
            for (std::uint64_t bytes = bytesOf(ranks[0]);
                 count < ranks.size() && (bytes += bytesOf(ranks[count])) <= mostHeldBytes;)
                ++count;
            batch = ranks.first(count);
            for (const std::size_t at : batch)
                m_readBytes += m_held[at] ? 0 : bytesOf(at);
            run(batch);
        }
    }

    /// Safe for several ranks at once. It appends to `repairs` what `autoFix` does.
    AnalysisPtr open(std::size_t at, RepairsFile& repairs, bool autoFix)
    {
        const int rank = m_inputs[at]->rank;
        repairs.repairs = repairsOfRank(m_result.repairs.repairs, rank);
        if (const auto known = m_result.repairs.inputs.find(rank); known != m_result.repairs.inputs.end())
            repairs.inputs.insert(*known);
        RankOptions options{.earlier = std::exchange(m_held[at], nullptr),
                            .transfers = m_result.diagnostics.transfersOf(rank),
                            .part = m_options.part,
                            .autoFix = autoFix};
        if (!options.earlier && m_options.loaded)
            options.earlier = m_options.loaded(rank);
        if (const auto* set = lastEnabled<action::SetTrim>(repairs.repairs);
            !options.part && m_options.readsPart && set && set->trim.iterations)
            options.part = {set->trim.annotation, set->trim.iterations};
        return m_held[at] = openRank(*m_inputs[at], repairs, options, m_progress);
    }

    void checkRanks(std::span<const std::size_t> batch)
    {
        std::vector<RepairsFile> repairs(batch.size());
        parallelJobs(batch.size(), [&](std::size_t number) {
            const std::size_t at = batch[number];
            const AnalysisPtr analysis = open(at, repairs[number], m_options.autoFix);
            m_summaries[at] = analysis->summary;
            m_applied[at] = analysis->model->repairs;
            if (m_options.inspect)
                m_options.inspect(analysis);
            if (anyError(analysis->summary->problems))
                m_blocked = true;
            if (m_blocked)
                return;
            if (m_trim)
                m_trim->write(*analysis->model);
            m_exporter->prepare(*analysis);
            if (!m_needsAllRanks)
                m_exporter->exportRank(*analysis);
        });
        const Repairs before = m_result.repairs.repairs;
        for (const RepairsFile& own : repairs) {
            const auto& [rank, identities] = *own.inputs.begin();
            m_result.repairs.inputs[rank] = identities;
            m_result.repairs.repairs.insert(m_result.repairs.repairs.end(),
                                            own.repairs.begin() + std::ssize(repairsOfRank(before, rank)),
                                            own.repairs.end());
        }
    }

    void exportAllRanks()
    {
        std::vector<std::size_t> order(m_inputs.size());
        std::iota(order.begin(), order.end(), 0);
        std::stable_partition(order.begin(), order.end(), [this](std::size_t at) { return m_held[at] != nullptr; });
        forEachBatch(order, [this](std::span<const std::size_t> batch) {
            parallelJobs(batch.size(), [&](std::size_t number) {
                RepairsFile repairs;
                m_exporter->exportRank(*open(batch[number], repairs, false));
                m_held[batch[number]].reset();
            });
        });
    }

    const JobOptions& m_options;
    Progress& m_progress;
    std::vector<const RankInput*> m_inputs;
    std::vector<std::shared_ptr<const RankSummary>> m_summaries;
    std::vector<Repairs> m_applied;
    std::vector<AnalysisPtr> m_held;
    std::uint64_t m_readBytes = 0;

    std::optional<RankExporter> m_exporter;
    std::optional<JobTrim> m_trim;
    bool m_needsAllRanks = false; ///< No rank can be exported before all have been checked.
    std::atomic<bool> m_blocked = false;
    JobResult m_result;
};

} // namespace

bool JobDiagnostics::anyError() const
{
    return tracemend::anyError(betweenRanks) || std::ranges::any_of(ofRank, tracemend::anyError);
}

void JobDiagnostics::addToItsRank(Problem problem, const Repairs& repairs)
{
    std::vector<action::Accept> accepted;
    for (const Repair& repair : repairsOfRank(repairs, problem.rank)) {
        if (const auto* accept = repair.as<action::Accept>())
            accepted.push_back(*accept);
    }
    if (isAccepted(problem, accepted)) {
        caveats.accepted.insert(problem.kindName());
        return;
    }
    const auto rank = std::ranges::find(ranks, problem.rank, &RankSummary::rank);
    ofRank.at(static_cast<std::size_t>(rank - ranks.begin())).push_back(std::move(problem));
}

TransferTimes JobDiagnostics::transfersOf(int rank) const
{
    const auto found = std::ranges::lower_bound(multiRank.ranks, rank, {}, &RankReplay::rank);
    return found != multiRank.ranks.end() && found->rank == rank ? found->scaledTransfers : TransferTimes();
}

Problems JobDiagnostics::allProblems() const
{
    Problems all = betweenRanks;
    for (const Problems& problems : ofRank)
        all.insert(all.end(), problems.begin(), problems.end());
    return all;
}

std::vector<std::string> JobResult::allNotes() const
{
    std::vector<std::string> all = notes;
    if (const std::string read = iterationsReadText(); !read.empty())
        all.push_back(
            fmt::format("Of this large capture, Tracemend read and checked only {}; --whole reads all.", read));
    for (const auto& rank : diagnostics.ranks) {
        all.insert(all.end(), rank->notes.begin(), rank->notes.end());
        if (rank->worldSize > 1 && diagnostics.ranks.size() == 1 && rank->deviceOps > 0 &&
            rank->counts.communication.read == 0)
            all.push_back(fmt::format("Rank {} is one of {}, and shows no communication. If its library is one that "
                                      "Tracemend does not know, add another rank's trace, or a --communication rule.",
                                      rank->rank, rank->worldSize));
        const auto isUnmatched = [&](OpIndex op) { return !rank->transfers.contains(op); };
        if (const auto count = static_cast<std::size_t>(std::ranges::count_if(rank->scaledComms, isUnmatched));
            count > 0)
            all.push_back(
                fmt::format("Rank {}: no other rank shows how long {} waited, so the scale covers that waiting too.",
                            rank->rank, counted(count, "communication op")));
    }
    return all;
}

std::string JobResult::iterationsReadText() const
{
    for (const auto& rank : diagnostics.ranks) {
        if (const auto read = rank->iterationsRead)
            return read->first == read->second ? fmt::format("iteration {}", read->first)
                                               : fmt::format("iterations {} to {}", read->first, read->second);
    }
    return "";
}

Caveats JobResult::caveats() const
{
    Caveats all = diagnostics.caveats;
    for (const auto& rank : diagnostics.ranks)
        all.add(rank->caveats);
    all.emptyRanks = static_cast<Index>(std::ranges::count_if(diagnostics.counts, &RankCounts::isEmpty));
    return all;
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
    for (const RankSummary* summary : summaries) {
        diagnostics.ofRank.push_back(problemsInWorld(*summary, diagnostics.world, target));
        diagnostics.counts.push_back(summary->counts);
    }
    if (!alone)
        diagnostics.betweenRanks = checkRanks(diagnostics.world, target);
    diagnostics.multiRank = replayRanks(diagnostics.world);
    diagnostics.steps = findJobSteps(diagnostics.world, diagnostics.multiRank);
    diagnostics.stepAnalysis = analyseStep(diagnostics.world, diagnostics.multiRank, diagnostics.steps);
    for (Problem& problem : findPossibleCommunication(diagnostics.world, diagnostics.multiRank, repairs))
        diagnostics.addToItsRank(std::move(problem), repairs);
    if (!diagnostics.multiRank.deadlock.empty())
        diagnostics.betweenRanks.push_back(
            describeDeadlock(diagnostics.world, diagnostics.multiRank.deadlock, target, false));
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
