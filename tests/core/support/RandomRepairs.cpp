#include "tests/core/support/RandomRepairs.h"

#include "core/graph/SweepLog.h"

#include <fmt/format.h>

namespace tracemend::test {
namespace {

struct Swept {
    Model model;
    Census census;
};

/// The document's model, with its graph, replay and census made again from the earlier ones.
std::unique_ptr<Swept> sweep(const Document& document, const Swept* earlier, Index pageFill)
{
    Progress progress;
    auto swept = std::make_unique<Swept>(Swept{document.model(), {}});
    Model& model = swept->model;
    BuiltGraph built =
        buildGraph(model.state, gatherInput(model.state, model.scope, model.calls, model.schedule, model.waits),
                   earlier ? &earlier->model.graph : nullptr, progress, pageFill);
    model.graph = std::move(built.graph);
    model.replay = replayGraph(model.replayInput(), std::move(built.finishes),
                               earlier ? earlier->model.asEarlierReplay() : std::optional<EarlierReplay>(), progress);
    swept->census =
        earlier ? updateCensus(model.state, earlier->model.state, earlier->census) : takeCensus(model.state);
    return swept;
}

} // namespace

Index sharedTallies(const Replay& a, const Replay& b)
{
    Index count = 0;
    for (std::size_t page = 0; page < std::min(a.tallies.size(), b.tallies.size()); ++page)
        count += a.tallies[page] == b.tallies[page] ? 1 : 0;
    return count;
}

Repair randomRepair(const Document& document, Dice& dice)
{
    const Trace& trace = document.trace();
    const auto among = [&dice](OpIndex begin, OpIndex end) {
        return begin == end ? 0 : begin + static_cast<OpIndex>(dice.below(end - begin));
    };
    const OpIndex host = among(0, trace.eventOnlyBegin);
    const OpIndex device = among(trace.deviceBegin, trace.ops.size());
    const OpIndex any = dice.below(2) == 0 ? host : device;
    const OpIndex other = among(0, trace.ops.size());
    const auto kind = static_cast<RepairKind>(dice.below(repairKindCount));
    switch (kind) {
    case RepairKind::Link:
        return makeRepair(trace, kind, {device}, host);
    case RepairKind::LinkByNeighbours:
    case RepairKind::Unlink:
        return makeRepair(trace, kind, {device});
    case RepairKind::Match:
        return makeRepair(trace, kind, {host}, among(trace.eventOnlyBegin, trace.deviceBegin));
    case RepairKind::SetTime: {
        const Nanos near = trace.ops[any].timed() ? trace.ops[any].start : SyntheticRun::startTime;
        const Nanos start =
            near + (dice.below(2) == 0 ? dice.between(-20 * us, 20 * us) : dice.between(-1000 * us, 2000 * us));
        return makeSetTime(trace, {any}, start, dice.between(0, 300 * us));
    }
    case RepairKind::ShiftClock:
        return makeShiftClock(trace, dice.between(-200 * us, 200 * us));
    case RepairKind::Reparent:
        return makeRepair(trace, kind, {host}, among(0, trace.eventOnlyBegin));
    case RepairKind::AddDependency:
        return makeEdgeRepair(trace, kind, {{other, any}});
    case RepairKind::RemoveDependency:
        return makeEdgeRepair(trace, kind, {{trace.ops[any].parent == none ? other : trace.ops[any].parent, any}});
    case RepairKind::EditComm: {
        Repair repair = makeRepair(trace, kind, {device});
        repair.comm = {CommType::AllGather, 512, "0", {}};
        return repair;
    }
    case RepairKind::Accept:
        return makeAccept(trace.rank, "replay-mismatch");
    case RepairKind::Trim:
    case RepairKind::FillRanks: {
        const Index first = among(0, 2);
        return makeTrim({.iterations = {{first, first + among(0, 2)}}});
    }
    default:
        return makeRepair(trace, kind, {any});
    }
}

Strings damagedRun(int seed)
{
    const SyntheticRun run = randomRun(seed);
    Json host = run.hostTrace();
    Json device = run.deviceTrace();
    loseLaunch(device, recordNamed(device, "kernel1"));
    host["nodes"].erase(1);
    switch (seed % 5) {
    case 0:
        return {jsonText(device)};
    case 1:
        return {jsonText(run.linkedTrace())};
    case 2:
        return {Document(run).exportedBytes()};
    default:
        return {jsonText(host), jsonText(device)};
    }
}

std::string firstDifference(const Graph& a, const Graph& b)
{
    if (a.size() != b.size() || a.begin != b.begin || a.cyclic() != b.cyclic())
        return fmt::format("{} nodes against {}, or another beginning, or a cycle", a.size(), b.size());
    const std::vector<NodeIndex> left = a.nodesAt(0, a.size());
    const std::vector<NodeIndex> right = b.nodesAt(0, b.size());
    const auto fields = [](const Node& node) {
        return std::tuple<Nanos, Nanos, OpIndex, OpIndex, LaneIndex, NodeRole, int>(
            node.start, node.duration, node.op, node.next, node.lane, node.role, node.absorbed);
    };
    const auto sameEdge = [&](Edge one, Edge other) {
        one.from = a.positionOf(one.from);
        other.from = b.positionOf(other.from);
        return one == other;
    };
    for (Index at = 0; at < a.size(); ++at) {
        if (fields(a.node(left[at])) != fields(b.node(right[at])))
            return fmt::format("node {}", at);
        if (!std::ranges::equal(a.edgesTo(left[at]), b.edgesTo(right[at]), sameEdge))
            return fmt::format("the edges into node {}", at);
    }
    for (OpIndex op = 0; op < a.nodeOf.size(); ++op) {
        if (a.nodeOf[op] == none ? b.nodeOf[op] != none
                                 : b.nodeOf[op] == none || a.positionOf(a.nodeOf[op]) != b.positionOf(b.nodeOf[op]))
            return fmt::format("the node of op {}", op);
    }
    return {};
}

std::string firstDifference(const Graph& graphA, const Replay& a, const Graph& graphB, const Replay& b)
{
    const auto figures = [](const Replay& replay) {
        return std::tie(replay.whole, replay.iterations, replay.path, replay.diverges, replay.divergence);
    };
    if (figures(a) != figures(b))
        return "the figures of the replay";
    for (OpIndex op = 0; op < graphA.nodeOf.size(); ++op) {
        if (a.isCritical(graphA.nodeOf[op]) != b.isCritical(graphB.nodeOf[op]))
            return fmt::format("whether op {} is critical", op);
    }
    return firstDifference(graphA, graphB);
}

Resumptions resumeAtRandom(Document& document, Dice& dice, int rounds, Index pageFill)
{
    Resumptions result;
    std::unique_ptr<Swept> last = sweep(document, nullptr, pageFill);
    for (int round = 0; round < rounds && result.fault.empty(); ++round) {
        try {
            if (!document.repairs().empty() && dice.below(5) < 2)
                document.undo();
            else
                document.apply(randomRepair(document, dice));
        } catch (const Failure&) {
            document.undo(); // the trim names an iteration that there is not
        }
        std::unique_ptr<Swept> next = sweep(document, last.get(), pageFill);
        const Model& model = next->model;
        Progress progress;
        const Model fresh = buildModel(model.trace, model.repairs, nullptr, progress);
        std::string fault = firstDifference(model.graph, model.replay, fresh.graph, fresh.replay);
        if (model.scope != fresh.scope)
            fault = "the scope";
        if (next->census != takeCensus(fresh.state))
            fault = "the census";
        if (!fault.empty())
            result.fault = fmt::format("{} in round {}, under {}", fault, round, document.savedRepairs());
        result.joined += model.graph.log->joined ? 1 : 0;
        result.sharedTallies += sharedTallies(model.replay, last->model.replay);
        last = std::move(next);
    }
    return result;
}

} // namespace tracemend::test
