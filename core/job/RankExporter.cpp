#include "core/job/RankExporter.h"

#include "core/base/Format.h"
#include "core/base/Text.h"
#include "core/diagnose/Deadlock.h"
#include "core/diagnose/SimulatorChecks.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

Failure nothingToExport(int rank, const RankCounts& counts)
{
    if (counts.operators.leftOutAs("host_dropped") > 0)
        return Failure(fmt::format(
            "rank {} has nothing to export without the host: it has no device op and no communication; keep the host",
            rank));
    return Failure(fmt::format("rank {} has nothing to export: all of its {} and {} are unlinked, trimmed or dropped",
                               rank, counted(counts.operators.read, "operator"),
                               counted(counts.deviceOps.read, "device op")));
}

} // namespace

RankExporter::RankExporter(const JobOptions& options, std::vector<Path> inputs, const std::vector<int>& ranks,
                           Progress& progress)
    : m_options(options),
      m_progress(progress), m_plan{options.target, options.dropHost, options.repetitions, options.gpusPerNode}
{
    if (options.prefix)
        m_files.emplace(options, std::move(inputs), ranks, progress);
}

void RankExporter::prepare(const Analysis& analysis)
{
    if (m_options.target != Target::AstraSim)
        return;
    NodeCosts costs = findNodeCosts(*analysis.model, m_progress);
    const std::lock_guard lock(m_mutex);
    m_costs[analysis.summary->rank] = std::move(costs);
}

RankExporter::Outcome& RankExporter::outcomeOf(int rank)
{
    const std::lock_guard lock(m_mutex);
    return m_outcomes[rank];
}

void RankExporter::plan(const JobDiagnostics& diagnostics, int resizedTo)
{
    CostTotals costs;
    for (const auto& rank : diagnostics.ranks)
        costs.add(m_costs[rank->rank].totals);
    m_plan.resizedTo = resizedTo;
    m_plan = planJob(m_plan, diagnostics.world, diagnostics.multiRank, diagnostics.steps, costs);
    if (m_files)
        m_files->checkPaths(m_plan.ranks);
    if (m_options.target == Target::AstraSim)
        m_simulation.emplace(diagnostics.world, diagnostics.multiRank, m_plan);
}

void RankExporter::exportRank(const Analysis& analysis)
{
    const int source = analysis.summary->rank;
    if (m_plan.resizedTo == 0 || source < m_plan.resizedTo)
        exportAs(analysis, source);
    if (m_plan.ranks.empty() || source != m_costs.begin()->first)
        return;

    // Most copies differ from the one before only in their rank, so that their bytes can be copied.
    std::optional<int> lastMade;
    for (const int rank : m_plan.ranks) {
        if (m_costs.contains(rank))
            continue;
        const std::vector<SimulatedComm>* comms = m_plan.commsOf(rank, source);
        const std::vector<SimulatedComm>* lastComms = lastMade ? m_plan.commsOf(*lastMade, source) : nullptr;
        const bool repeats = lastMade && (comms == lastComms || *comms == *lastComms);
        if (repeats && (!m_files || m_files->copy(*lastMade, rank))) {
            outcomeOf(rank) = outcomeOf(*lastMade);
        } else {
            exportAs(analysis, rank);
            lastMade = rank;
        }
    }
}

void RankExporter::exportAs(const Analysis& analysis, int rank)
{
    m_progress.beginStage("Adapting");
    const NodeCosts noCosts;
    const ExportGraph graph = exportGraphOf(*analysis.model, rank, m_plan,
                                            m_simulation ? m_costs.at(analysis.summary->rank) : noCosts, m_progress);
    Outcome& outcome = outcomeOf(rank);
    outcome = {.counts = countExport(graph, analysis.summary->counts),
               .adaptations = graph.adaptations,
               .hasMemoryNodes = std::ranges::any_of(graph.nodes, &ExportNode::accessesMemory),
               .isCopy = graph.isCopy()};
    if (m_files && outcome.counts.isEmpty())
        throw nothingToExport(rank, outcome.counts);
    if (m_simulation)
        outcome.replayOnly = m_simulation->add(graph, m_progress);
    if (m_files)
        outcome.costs = m_files->write(graph);
}

void RankExporter::simulate(JobResult& result) const
{
    JobDiagnostics& diagnostics = result.diagnostics;
    const Simulation::Result run = m_simulation->run({}, m_progress);
    if (!run.deadlock.empty())
        return diagnostics.betweenRanks.push_back(
            describeDeadlock(diagnostics.world, run.deadlock, Target::AstraSim, true));
    SimulatorSetup& setup = result.simulator.emplace(SimulatorSetup{m_plan.hardware});
    if (m_options.rank)
        return;

    const JobSteps& steps = diagnostics.steps;
    const auto* trim = lastEnabled<action::SetTrim>(result.repairs.repairs);
    const bool hasSteps = steps.predicted && !(trim && trim->trim.times);
    const Nanos once = hasSteps ? *steps.predicted * std::ssize(steps.kept) : diagnostics.multiRank.timing.replayed;
    setup.expected = scaled(once, m_plan.repetitions);
    setup.predicted = run.length;
    // Another machine is meant to give another time.
    if (m_plan.resizedTo == 0 && m_plan.ranksInNode == 0) {
        if (auto mismatch =
                checkSimulatedTime(*m_simulation, diagnostics.world, m_plan, run.length, setup.expected, m_progress))
            diagnostics.addToItsRank(std::move(*mismatch), result.repairs.repairs);
    }
    if (auto uncertain = checkHardware(m_plan.hardware))
        diagnostics.betweenRanks.push_back(std::move(*uncertain));

    constexpr Nanos noticeableShare = 20;
    const Nanos withFasterDevice = m_simulation->run({.deviceFactor = 0.5}, m_progress).length;
    if (!m_plan.dropHost && withFasterDevice > run.length - run.length / noticeableShare)
        setup.withoutHost = m_simulation->run({.hostFactor = 0}, m_progress).length;
}

void RankExporter::finish(JobResult& result)
{
    JobDiagnostics& diagnostics = result.diagnostics;
    for (std::size_t at = 0; at < diagnostics.ranks.size(); ++at) {
        const auto outcome = m_outcomes.find(diagnostics.ranks[at]->rank);
        if (outcome == m_outcomes.end())
            continue;
        diagnostics.counts[at] = outcome->second.counts;

        result.costs.add(outcome->second.costs);
    }
    if (m_simulation) {
        m_simulation->join();
        simulate(result);
    }
    if (diagnostics.anyError())
        return;

    bool hasMemoryNodes = false;
    for (const auto& [rank, outcome] : m_outcomes) {
        for (const auto& [what, count] : outcome.adaptations)
            result.adaptations[what] += count;
        if (result.simulator)
            result.simulator->replayOnly.push_back(outcome.replayOnly);
        diagnostics.caveats.copiedRanks += outcome.isCopy ? 1 : 0;
        hasMemoryNodes = hasMemoryNodes || outcome.hasMemoryNodes;
    }
    if (m_files)
        m_files->finish(result, m_plan, hasMemoryNodes);
}

} // namespace tracemend
