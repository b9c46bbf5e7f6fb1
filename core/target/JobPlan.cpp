#include "core/target/JobPlan.h"

#include "core/base/Assert.h"
#include "core/target/AstraGraph.h"
#include "core/target/DropHost.h"
#include "core/target/Resizing.h"

#include <fmt/format.h>

#include <numeric>

namespace tracemend {
namespace {

ExportGraph withCommunication(ExportGraph graph, const std::vector<SimulatedComm>& comms)
{
    graph.comms = comms;
    Index next = 0;
    for (ExportNode& node : graph.nodes) {
        if (!node.communicates)
            continue;
        const SimulatedComm& planned = comms.at(next);
        graph.changeOf(node).comm = next++;
        node.type = nodeTypeOf(planned.comm ? &*planned.comm : nullptr);
        node.communicates = planned.comm.has_value();
        for (const std::string& reason : planned.changes)
            graph.mark(node, reason);
    }
    TRACEMEND_ASSERT(next == comms.size());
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

} // namespace

const std::vector<SimulatedComm>* JobPlan::commsOf(int rank, int source) const
{
    const auto found = communication.byRank.find(communication.byRank.contains(rank) ? rank : source);
    return found == communication.byRank.end() ? nullptr : &found->second;
}

JobPlan planJob(JobPlan plan, const World& world, const MultiRankReplay& multiRank, const CostTotals& costs)
{
    if (plan.target == Target::AstraSim) {
        plan.communication = planForAstraSim(world);
        plan.hardware = fitHardware(world, multiRank, costs);
    }
    if (plan.resizedTo == 0) {
        for (const World::Rank& rank : world.ranks)
            plan.ranks.push_back(rank.rank);
        return plan;
    }
    if (plan.target != Target::AstraSim)
        plan.communication = planUnchanged(world);
    resize(world, plan.resizedTo, plan.communication);
    plan.hardware.ranks = plan.resizedTo;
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
    if (plan.dropHost)
        graph = withoutHost(graph, progress);
    if (plan.resizedTo > 0)
        graph = withWorldSize(std::move(graph), plan.resizedTo);
    if (const std::vector<SimulatedComm>* comms = plan.commsOf(rank, model.trace->rank))
        graph = withCommunication(std::move(graph), *comms);
    if (plan.target == Target::AstraSim)
        graph = adaptForAstraSim(std::move(graph), costs, plan.hardware, progress);
    return graph;
}

} // namespace tracemend
