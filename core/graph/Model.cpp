#include "core/graph/Model.h"

#include "core/base/Parallel.h"
#include "core/graph/DurationOverrides.h"
#include "core/graph/StateChanges.h"
#include "core/graph/StoredGraph.h"
#include "core/graph/builder/BuildInput.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

/// Takes over the stages of an earlier model whose input has not changed.
void reuseStages(Model& model, const Model& earlier)
{
    const StateChanges changed = compareStates(earlier.recorded(), model.recorded());
    if (!model.calls && !changed.hostTree)
        model.calls = earlier.calls;
    if (!model.iterations && !changed.hostTree && !changed.hostTimes && !changed.annotation)
        model.iterations = earlier.iterations;
    const bool sameOps = !changed.hostTree && !changed.hostTimes && !changed.deviceOps;
    if (!model.schedule && sameOps)
        model.schedule = earlier.schedule;
    if (!model.waits && sameOps && !changed.communication && !changed.annotation)
        model.waits = earlier.waits;
}

/// The waits of trimmed traces hold until a repair changes what they were found from.
void takeWaitsOfTrim(Model& model)
{
    const Trace& trace = *model.trace;
    const StateChanges changed = compareStates(withRecordedDurations(applyRepairs(trace, {})), model.recorded());
    if (!changed.hostTree && !changed.hostTimes && !changed.deviceOps && !changed.communication)
        model.waits = std::shared_ptr<const Waits>(model.trace, &trace.trimState->waits);
}

void findOrders(Model& model, const Progress& progress)
{
    parallelFor(3, [&](std::size_t stage) {
        if (stage == 0 && !model.schedule)
            model.schedule = std::make_shared<DeviceSchedule>(scheduleDevice(model.recorded(), progress));
        else if (stage == 1 && !model.iterations)
            model.iterations = std::make_shared<Iterations>(findIterations(model.recorded(), progress));
        else if (stage == 2 && !model.calls)
            model.calls = std::make_shared<CallOrder>(orderCalls(model.recorded(), progress));
    });
}

void findScopeAndWaits(Model& model, const Progress& progress)
{
    const bool needsWaits = !model.waits && !model.trace->graph;
    parallelFor(2, [&](std::size_t stage) {
        if (stage == 0) {
            model.scope = findScope(model.recorded(), model.state.trim, *model.iterations, *model.schedule);
            model.steps = findSteps(model.recorded(), *model.iterations, *model.schedule, model.scope);
        } else if (needsWaits) {
            model.waits = std::make_shared<Waits>(
                findWaits(model.recorded(), *model.calls, *model.schedule, *model.iterations, progress));
        }
    });
}

void makeGraph(Model& model, const Progress& progress)
{
    if (model.trace->graph) {
        model.graph = buildStoredGraph(model.state, model.scope);
        return;
    }
    model.graph = buildGraph(model.recorded(), model.scope, {model.calls, model.schedule, model.waits}, progress);
    if (!model.state.overridden.empty())
        model.graphWithoutOverrides = model.graph;
    model.unfitOverrides = applyDurationOverrides(model.graph, model.state);
}

bool isStoredAs(const Model& model, const Node& node, std::string_view name)
{
    return node.role == NodeRole::Op && model.state.ops[node.op].kind == OpKind::Synthetic &&
           model.state.name(node.op) == name;
}

} // namespace

Model buildModel(std::shared_ptr<const Trace> trace, Repairs repairs, const std::vector<const Model*>& earlier,
                 Progress& progress, TransferTimes transfers)
{
    progress.beginStage("Building the graph");
    Repaired repaired = applyRepairs(*trace, repairs, transfers);
    Model model{std::move(trace), std::move(repairs), std::move(transfers), std::move(repaired)};
    if (!model.state.overridden.empty())
        model.withoutOverrides.emplace(withRecordedDurations(model.state));
    if (model.trace->trimState)
        takeWaitsOfTrim(model);
    for (const Model* other : earlier)
        reuseStages(model, *other);

    findOrders(model, progress);
    findScopeAndWaits(model, progress);
    makeGraph(model, progress);
    model.cycles = findCycles(model.graph, progress);
    return model;
}

Nanos Model::recordedDuration(NodeIndex node) const
{
    if (graphWithoutOverrides)
        return graphWithoutOverrides->node(node).duration;
    const Node& stored = graph.node(node);
    return state.overridden.contains(stored.op) ? recorded().ops[stored.op].duration : stored.duration;
}

OpIndex operatorAround(const Model& model, const Node& node)
{
    if (!node.isWork || node.op == none || node.start == noTime)
        return none;
    const OpRows& ops = model.recorded().ops;
    // The node may begin with the last moments of a child, which were too short for a node of their own.
    const Nanos inside = node.start + std::min(thresholds::shortestGap, node.duration + node.absorbed - 1);
    OpIndex op = node.op;
    for (int level = 0; op != none && level < parentReach && ops[op].track == node.track;
         ++level, op = ops[op].parent) {
        if (ops[op].timed() && model.scope.statuses[op] == ExportStatus::Kept && ops[op].end() > inside)
            return ops[op].works() ? op : none;
    }
    return none;
}

bool isGap(const Model& model, const Node& node)
{
    return (node.role == NodeRole::Gap && operatorAround(model, node) == none) || isStoredAs(model, node, "[gap]");
}

bool isBacklog(const Model& model, const Node& node)
{
    return node.role == NodeRole::Backlog || isStoredAs(model, node, "[backlog]");
}

std::vector<OpIndex> withAllUnder(const Model& model, const std::vector<OpIndex>& ops)
{
    const OpRows& all = model.state.ops;
    std::vector<bool> taken(all.size());
    for (const OpIndex op : ops)
        taken[op] = true;
    const auto follow = [&](OpIndex op) { taken[op] = taken[op] || (all[op].parent != none && taken[all[op].parent]); };
    std::ranges::for_each(model.trace->byId, follow); // across threads
    for (const auto& entries : model.calls->byTrack) {
        for (const CallOrder::Entry& entry : entries)
            follow(entry.op);
    }
    std::vector<OpIndex> result;
    for (OpIndex op{0}; op < all.size(); ++op) {
        if (op >= model.trace->deviceBegin)
            follow(op);
        if (taken[op])
            result.push_back(op);
    }
    return result;
}

} // namespace tracemend
