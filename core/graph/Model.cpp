#include "core/graph/Model.h"

#include "core/base/Parallel.h"

namespace tracemend {
namespace {

template <typename Matters>
bool sameWhere(const Repairs& a, const Repairs& b, Matters matters)
{
    auto left = a.begin();
    auto right = b.begin();
    for (;; ++left, ++right) {
        left = std::find_if(left, a.end(), matters);
        right = std::find_if(right, b.end(), matters);
        if (left == a.end() || right == b.end() || !(*left == *right))
            return left == a.end() && right == b.end();
    }
}

BuiltGraph graphOf(const Model& model, const Scope& scope, const Graph* earlier, Progress& progress)
{
    if (model.trace->kind == TraceKind::Et)
        return {buildStoredGraph(model.state, scope, earlier)};
    return buildGraph(model.state, gatherInput(model.state, scope, model.calls, model.schedule, model.waits), earlier,
                      progress);
}

/// Takes over the stages of an earlier model that the difference in repairs cannot have changed.
void reuseStages(Model& model, const Model& earlier)
{
    const Trace& trace = *model.trace;
    const auto changesTree = [&](const Repair& repair) {
        return repair.kind == RepairKind::Reparent || repair.kind == RepairKind::Match ||
               (repair.kind == RepairKind::Drop && !trace.duplicates.empty());
    };
    const auto changesHost = [&](const Repair& repair) {
        const auto onHost = [&](const PlaceRange& range) { return findOp(trace, range.first) < trace.deviceBegin; };
        return changesTree(repair) ||
               (repair.kind == RepairKind::SetTime && std::ranges::any_of(repair.targets, onHost));
    };
    const auto changesWaits = [&](const Repair& repair) {
        constexpr RepairKind kinds[] = {RepairKind::Link,    RepairKind::LinkByNeighbours, RepairKind::Unlink,
                                        RepairKind::SetTime, RepairKind::ShiftClock,       RepairKind::EditComm};
        return changesTree(repair) || std::ranges::count(kinds, repair.kind) > 0;
    };
    if (sameWhere(model.repairs, earlier.repairs, changesTree))
        model.calls = earlier.calls;
    if (sameWhere(model.repairs, earlier.repairs, changesHost) &&
        model.state.trim.annotation == earlier.state.trim.annotation)
        model.iterations = earlier.iterations;
    if (sameWhere(model.repairs, earlier.repairs, changesWaits))
        model.waits = earlier.waits;
    if (model.waits || scheduledAlike(model.state, earlier.state))
        model.schedule = earlier.schedule;
}

} // namespace

Model buildModel(std::shared_ptr<const Trace> trace, Repairs repairs, const Model* earlier, Progress& progress,
                 const Graph* untrimmed)
{
    progress.beginStage("Building the graph");
    Repaired repaired = applyRepairs(*trace, repairs);
    Model model{std::move(trace), std::move(repairs), std::move(repaired)};
    const Repaired& state = model.state;
    if (earlier)
        reuseStages(model, *earlier);
    const bool stored = state.trace.kind == TraceKind::Et;
    parallelFor(3, [&](std::size_t stage) {
        if (stage == 0 && !model.schedule)
            model.schedule = std::make_shared<DeviceSchedule>(
                scheduleDevice(state, earlier ? earlier->schedule.get() : nullptr, progress));
        else if (stage == 1 && !model.iterations)
            model.iterations = std::make_shared<Iterations>(findIterations(state, progress));
        else if (stage == 2 && !model.calls)
            model.calls = std::make_shared<CallOrder>(orderCalls(state, progress));
    });
    progress.check();
    Waits waits;
    const bool findsWaits = !model.waits && !stored;
    parallelFor(3, [&](std::size_t stage) {
        if (stage == 0 && earlier && earlier->state.trim.keepsAll() && state.trim.keepsAll())
            model.scope = updateScope(state, *model.iterations, *model.schedule, earlier->state, earlier->scope);
        else if (stage == 0)
            model.scope = findScope(state, state.trim, *model.iterations, *model.schedule);
        else if (stage == 1 && findsWaits)
            waits.betweenStreams = findStreamWaits(state, *model.schedule);
        else if (stage == 2 && findsWaits)
            waits.byLane = findHostWaits(state, *model.schedule);
    });
    progress.check();
    if (!model.waits)
        model.waits = std::make_shared<Waits>(std::move(waits));
    const Graph* like = untrimmed && state.trim.keepsAll() ? untrimmed : earlier ? &earlier->graph : nullptr;
    BuiltGraph built = graphOf(model, model.scope, like, progress);
    model.graph = std::move(built.graph);
    progress.check();
    model.cycles = findCycles(model.graph);
    model.replay = replayGraph(model.replayInput(), std::move(built.finishes),
                               earlier ? earlier->asEarlierReplay() : std::optional<EarlierReplay>(), progress);
    return model;
}

Graph buildUntrimmedGraph(const Model& model, const Graph* earlier, Progress& progress)
{
    return graphOf(model, findScope(model.state, {}, *model.iterations, *model.schedule), earlier, progress).graph;
}

std::vector<OpIndex> withAllUnder(const Model& model, const std::vector<OpIndex>& ops)
{
    const Column<Op>& all = model.state.ops;
    std::vector<bool> taken(all.size());
    for (const OpIndex op : ops)
        taken[op] = true;
    const auto follow = [&](OpIndex op) { taken[op] = taken[op] || (all[op].parent != none && taken[all[op].parent]); };
    std::ranges::for_each(model.trace->byId, follow); // across threads
    for (const auto& entries : model.calls->byLane) {
        for (const CallOrder::Entry& entry : entries)
            follow(entry.op);
    }
    std::vector<OpIndex> result;
    for (OpIndex op = 0; op < all.size(); ++op) {
        if (op >= model.trace->deviceBegin)
            follow(op);
        if (taken[op])
            result.push_back(op);
    }
    return result;
}

bool sameButForTrim(const Model& a, const Model& b)
{
    return a.trace == b.trace &&
           sameWhere(a.repairs, b.repairs, [](const Repair& repair) { return repair.kind != RepairKind::Trim; });
}

} // namespace tracemend
