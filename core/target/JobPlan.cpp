#include "core/target/JobPlan.h"

#include "core/base/Assert.h"
#include "core/base/Text.h"
#include "core/target/AstraGraph.h"
#include "core/target/DropHost.h"
#include "core/target/Repeat.h"
#include "core/target/Resizing.h"

#include <fmt/format.h>

#include <numeric>

namespace tracemend {
namespace {

ExportGraph withCommunication(ExportGraph graph, const std::vector<SimulatedComm>& comms)
{
    graph.comms = comms;
    std::size_t next = 0;
    for (ExportNode& node : graph.nodes) {
        if (!node.communicates)
            continue;
        const auto comm = static_cast<Index>(next++ % comms.size()); // each repetition has them all
        const SimulatedComm& planned = comms[comm];
        graph.changeOf(node).comm = comm;
        node.type = nodeTypeOf(planned.comm ? &*planned.comm : nullptr);
        node.communicates = planned.comm.has_value();
        for (const std::string& reason : planned.changes)
            graph.mark(node, reason);
    }
    TRACEMEND_ASSERT(comms.empty() || next % comms.size() == 0);
    return graph;
}

ExportGraph withWorldSize(ExportGraph graph, int ranks)
{
    graph.resizedTo = ranks;
    for (ExportNode& node : graph.nodes) {
        if (graph.listsGroups(node))
            graph.mark(node, "the list of process groups has the new ranks");
    }
    return graph;
}

/// What precedes the first kept step, and what lies between the profiler's cycles, on a rank's own clock.
Intervals findOutsideSteps(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps,
                           std::size_t rank)
{
    Intervals outside;
    Nanos previousEnd = -maxTime;
    for (const Index at : steps.kept) {
        Step step = world.ranks[rank].source->iterations[at].step;
        if (multiRank.sharesClock) {
            const Nanos shift = multiRank.ranks[rank].clock.toCommon(0);
            step = {addTime(steps.each[at].begin, -shift), addTime(steps.each[at].end, -shift)};
        }
        if (step.begin > previousEnd)
            outside.emplace_back(previousEnd, step.begin);
        previousEnd = step.end;
    }
    return outside;
}

/// The simulator takes a transfer's time from its size and the network.
void refuseScaledTransfers(const World& world, const AstraPlan& plan)
{
    for (const World::Rank& rank : world.ranks) {
        if (rank.isCopy())
            continue;
        const std::vector<Comm>& comms = rank.source->comms;
        for (std::size_t at = 0; at < comms.size(); ++at) {
            const std::optional<Comm>& planned = plan.byRank.at(rank.rank)[at].comm;
            if (planned && planned->type != CommType::Broadcast &&
                std::ranges::binary_search(rank.source->scaledComms, comms[at].op))
                throw Failure(fmt::format(
                    "a scale of communication, such as rank {}'s {}, would not reach ASTRA-sim's result; edit the "
                    "bandwidth in the network file instead, or use check --scale with the default target",
                    rank.rank, comms[at].summary()));
        }
    }
}

void planSimulation(JobPlan& plan, const World& world, const MultiRankReplay& multiRank, const JobSteps& steps,
                    const CostTotals& costs)
{
    const int ranks = plan.resizedTo > 0 ? plan.resizedTo : world.size;
    if (plan.ranksInNode >= ranks || plan.ranksInNode == 1)
        plan.ranksInNode = 0;
    if (plan.ranksInNode > 0 && ranks % plan.ranksInNode != 0)
        throw Failure(fmt::format("{} ranks do not fill nodes of {} GPUs", ranks, plan.ranksInNode));
    plan.hardware = fitHardware(world, multiRank, costs, ranks, plan.ranksInNode);
    // Sizes are estimated on the network that was recorded.
    const Hardware recorded = fitHardware(world, multiRank, costs, world.size, 0);
    plan.communication = planForAstraSim(world, multiRank, recorded.network);
    refuseScaledTransfers(world, plan.communication);
    for (std::size_t rank = 0; rank < world.ranks.size(); ++rank) {
        if (!world.ranks[rank].isCopy())
            plan.outsideSteps[world.ranks[rank].rank] = findOutsideSteps(world, multiRank, steps, rank);
    }
}

} // namespace

const std::vector<SimulatedComm>* JobPlan::commsOf(int rank, int source) const
{
    const auto found = communication.byRank.find(communication.byRank.contains(rank) ? rank : source);
    return found == communication.byRank.end() ? nullptr : &found->second;
}

JobPlan planJob(JobPlan plan, const World& world, const MultiRankReplay& multiRank, const JobSteps& steps,
                const CostTotals& costs)
{
    plan.period = steps.total();
    if (plan.target == Target::AstraSim)
        planSimulation(plan, world, multiRank, steps, costs);
    if (plan.resizedTo == 0) {
        for (const World::Rank& rank : world.ranks)
            plan.ranks.push_back(rank.rank);
        return plan;
    }
    if (plan.target != Target::AstraSim)
        plan.communication = planUnchanged(world);
    resize(world, plan.resizedTo, plan.communication);

    plan.ranks.resize(static_cast<std::size_t>(plan.resizedTo));
    std::iota(plan.ranks.begin(), plan.ranks.end(), 0);
    return plan;
}

ExportGraph exportGraphOf(const Model& model, int rank, const JobPlan& plan, const NodeCosts& costs,
                          const Progress& progress)
{
    ExportGraph graph = plainExport(model, progress);
    graph.rank = rank;
    if (graph.isCopy())
        graph.count(fmt::format("absent ranks are copies of rank {}", model.trace->rank));

    if (plan.repetitions > 1)
        graph = repeated(graph, plan.repetitions, plan.period, progress);
    if (plan.dropHost)
        graph = withoutHost(graph, progress);
    if (plan.resizedTo > 0)
        graph = withWorldSize(std::move(graph), plan.resizedTo);
    if (const std::vector<SimulatedComm>* comms = plan.commsOf(rank, model.trace->rank))
        graph = withCommunication(std::move(graph), *comms);
    if (plan.target == Target::AstraSim)
        graph =
            adaptForAstraSim(std::move(graph), costs, plan.hardware, plan.outsideSteps.at(model.trace->rank), progress);
    return graph;
}

} // namespace tracemend
