#include "core/diagnose/Counts.h"

#include "core/base/Assert.h"

namespace tracemend {
namespace {

Counts::Reason reasonOf(CommOmission omission)
{
    switch (omission) {
    case CommOmission::PartOfAnother:
        return {"part_of_another", "further steps of a collective"};
    case CommOmission::NoData:
        return {"moves_no_data", "moving no data"};
    case CommOmission::Captured:
        return {"captured", "captured into a graph"};
    case CommOmission::OneRank:
        return {"one_rank", "in a group of one rank"};
    case CommOmission::NoWork:
        return {"no_work", "launching nothing"};
    case CommOmission::Mistyped:
        return {"host_operator", "host operators typed as collectives"};
    }
    TRACEMEND_UNREACHABLE();
}

Counts::Reason reasonOf(ExportStatus status)
{
    return {keyOf(status), describe(status)};
}

constexpr Counts::Reason incompleteReason{"incomplete", "incomplete"};

void countLeftOut(const ExportCounts::Counts& byStatus, Counts& counts)
{
    for (auto status = static_cast<std::size_t>(ExportStatus::Trimmed); status < exportStatusCount; ++status) {
        if (byStatus[status] > 0)
            counts.leftOut[reasonOf(static_cast<ExportStatus>(status))] = byStatus[status];
    }
}

Counts countCommunication(const Model& model)
{
    const Trace& trace = *model.trace;
    Counts counts{.read = static_cast<Index>(trace.comms.size() + trace.commOmissions.size())};
    for (const Comm& comm : model.state.comms) {
        // A repair can make an op communicate that did not.
        if (commsOf(trace.comms, comm.op).empty())
            ++counts.read;
        if (!model.scope.kept(comm.op))
            ++counts.leftOut[reasonOf(model.scope.statuses[comm.op])];
        else if (!comm.isComplete())
            ++counts.leftOut[incompleteReason];
    }
    for (const Comm& comm : trace.comms) {
        if (model.state.commsOf(comm.op).empty())
            ++counts.leftOut[{"made_compute", "made compute by a repair"}];
    }
    for (const auto& [op, omission] : trace.commOmissions) {
        if (model.state.commsOf(op).empty())
            ++counts.leftOut[reasonOf(omission)];
        else
            --counts.read;
    }
    return counts;
}

void countNode(const Model& model, const Node& node, RankCounts& counts)
{
    if (node.role == NodeRole::Op && model.state.ops[node.op].onDevice())
        ++counts.deviceOps.exported;
    else if (node.role == NodeRole::Op && isOperator(model.state.ops[node.op]))
        ++counts.operators.exported;
}

} // namespace

Index Counts::leftOutAs(std::string_view key) const
{
    const auto found = std::ranges::find_if(leftOut, [key](const auto& entry) { return entry.first.key == key; });
    return found == leftOut.end() ? 0 : found->second;
}

RankCounts countRank(const Model& model)
{
    const Trace& trace = *model.trace;
    RankCounts counts{.nodes = model.graph.size(), .communication = countCommunication(model)};
    for (OpIndex op{0}; op < trace.deviceBegin; ++op)
        counts.operators.read += isOperator(trace.ops[op]) ? 1 : 0;
    for (OpIndex op = trace.deviceBegin; op < trace.ops.size(); ++op)
        counts.deviceOps.read += trace.ops[op].context ? 0 : 1;
    countLeftOut(model.scope.counts.host, counts.operators);
    countLeftOut(model.scope.counts.device, counts.deviceOps);
    model.graph.forEachNode(
        [&](NodeIndex, const Node& node, std::span<const Edge>) { countNode(model, node, counts); });
    for (const Comm& comm : model.state.comms)
        counts.communication.exported += model.graph.nodeOf[comm.op] != none && comm.isComplete() ? 1 : 0;
    return counts;
}

RankCounts countExport(const ExportGraph& graph, RankCounts plain)
{
    RankCounts counts = std::move(plain);
    counts.nodes = graph.size();
    counts.operators.exported = counts.deviceOps.exported = counts.communication.exported = 0;
    counts.communication.leftOut.erase(incompleteReason);
    for (const ExportNode& node : graph.nodes) {
        if (node.repetition > 0)
            break;
        if (node.source != none)
            countNode(*graph.model, graph.sourceOf(node), counts);
        if (node.isTransfer())
            ++counts.communication.exported;
        else if (node.communicates)
            ++counts.communication.leftOut[incompleteReason];
    }
    for (const SimulatedComm& planned : graph.comms) {
        if (!planned.comm)
            ++counts.communication.leftOut[reasonOf(CommOmission::OneRank)];
    }
    if (graph.droppedOperators > 0)
        counts.operators.leftOut[{"host_dropped", "left out with the host"}] = graph.droppedOperators;
    return counts;
}

} // namespace tracemend
