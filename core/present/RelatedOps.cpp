#include "core/present/RelatedOps.h"

namespace tracemend {

std::vector<OpIndex> launchedUnder(const Model& model, OpIndex op)
{
    if (op >= model.trace->eventOnlyBegin)
        return {};
    std::vector<OpIndex> launched = withAllUnder(model, {op});
    std::erase_if(launched, [&](OpIndex other) { return other < model.trace->deviceBegin; });
    return launched;
}

std::vector<OpIndex> launchedBy(const Model& model, CallIndex call)
{
    std::vector<OpIndex> launched;
    for (OpIndex op = model.trace->deviceBegin; op < model.state.ops.size(); ++op) {
        if (model.trace->launch(op).call == call)
            launched.push_back(op);
    }
    return launched;
}

std::vector<OpIndex> leadingUpTo(const Model& model, OpIndex op, const Progress& progress)
{
    const Graph& graph = model.graph;
    const auto endOf = [&](const Edge& edge) { return graph.node(edge.from).start + graph.node(edge.from).duration; };
    std::vector<OpIndex> path;
    for (NodeIndex at = graph.cyclic() ? none : graph.nodeOf[op]; at != none && !graph.edgesTo(at).empty();) {
        progress.check();
        at = std::ranges::max(graph.edgesTo(at), {}, endOf).from;
        const Node& node = graph.node(at);
        if (node.role != NodeRole::Op || model.state.ops[node.op].isRoot())
            continue;
        path.push_back(node.op);
        if (!model.state.commsOf(node.op).empty())
            break;
    }
    return path;
}

EdgeKind shownKind(const Model& model, const OpDependency& edge)
{
    const bool isMereOrder =
        edge.kind == EdgeKind::Launch && edge.to != none && model.state.ops[edge.to].parent != edge.from;
    return isMereOrder ? EdgeKind::ProgramOrder : edge.kind;
}

int rankOf(const JobDiagnostics& diagnostics, const MeasuredCollective& transfer, Index participant)
{
    return diagnostics.world.ranks[transfer.collective.participants[participant].rank].rank;
}

Attendance findAttendance(const JobDiagnostics& diagnostics, int rank, OpIndex op)
{
    for (const MeasuredCollective& transfer : diagnostics.multiRank.collectives) {
        for (Index participant = 0; participant < transfer.collective.participants.size(); ++participant) {
            if (rankOf(diagnostics, transfer, participant) == rank &&
                commOf(diagnostics.world, transfer.collective.participants[participant]).op == op)
                return {&transfer, participant};
        }
    }
    return {};
}

std::vector<OpIndex> opsOfPart(const JobDiagnostics& diagnostics, int rank, StepPart part)
{
    const World& world = diagnostics.world;
    std::map<OpIndex, Nanos> times;
    forEachPiece(world, diagnostics.multiRank, diagnostics.steps, world.positionOf(rank),
                 [&](const DeviceActivity::Span& piece) {
                     if (piece.part == part && piece.op != none)
                         times[piece.op] += piece.end - piece.begin;
                 });
    std::vector<std::pair<OpIndex, Nanos>> sorted(times.begin(), times.end());
    std::ranges::stable_sort(sorted, std::greater(), &std::pair<OpIndex, Nanos>::second);
    std::vector<OpIndex> ops;
    std::ranges::transform(sorted, std::back_inserter(ops), &std::pair<OpIndex, Nanos>::first);
    return ops;
}

} // namespace tracemend
