#include "tests/core/support/RandomRepairs.h"

#include <fmt/format.h>

namespace tracemend::test {

Repair randomRepair(const Document& document, Dice& dice)
{
    const Trace& trace = document.trace();
    const auto among = [&dice](OpIndex begin, OpIndex end) {
        return begin == end ? OpIndex() : begin + dice.below(end - begin);
    };
    const OpIndex host = among({}, trace.eventOnlyBegin);
    const OpIndex device = among(trace.deviceBegin, trace.ops.size());
    const OpIndex any = dice.below(2) == 0 ? host : device;
    const OpIndex other = among({}, trace.ops.size());
    const Nanos near = trace.ops[any].timed() ? trace.ops[any].start : SyntheticRun::startTime;
    const Nanos shift = dice.below(2) == 0 ? dice.between(-20 * us, 20 * us) : dice.between(-1000 * us, 2000 * us);
    const auto first = static_cast<Index>(dice.below(2));
    const Repair choices[] = {
        makeRepair<action::Link>(trace, {device}, host),
        makeRepair<action::LinkByNeighbours>(trace, {device}),
        makeRepair<action::Unlink>(trace, {any}),
        makeRepair<action::Match>(trace, {host},
                                  among(first == 0 ? trace.eventOnlyBegin : OpIndex(), trace.deviceBegin)),
        makeSetTime(trace, {any}, near + shift, dice.between(0, 300 * us)),
        makeSetTime(trace, {any}, std::nullopt, dice.between(0, 300 * us)),
        makeRepair<action::AcceptEstimate>(trace, {any}),
        makeShiftClock(trace, dice.between(-200 * us, 200 * us)),
        makeRepair<action::Reparent>(trace, {host}, among({}, trace.eventOnlyBegin)),
        makeEdgeRepair<action::AddDependency>(trace, {{other, any}}),
        makeEdgeRepair<action::RemoveDependency>(
            trace, {{trace.ops[any].parent == none ? other : trace.ops[any].parent, any}}),
        makeRepair<action::RemoveDangling>(trace, {any}),
        makeRepair<action::Drop>(trace, {any}),
        {action::KeepTracedProcess(), "keep", trace.rank},
        makeEditComm(trace, {device}, {CommType::AllGather, 512, "0", {}}),
        {action::TrimToOverlap(), "overlap", trace.rank},
        makeAccept(trace.rank, "replay-mismatch"),
        makeTrim({.iterations = {{first, first + static_cast<Index>(dice.below(2))}}}),
        makeTrim({.iterations = {{first, first}}}),
        makeMarkComm({{Selector::patternOf(trace.names[trace.ops[device].name])}, CommType::AllReduce, 4096, "0"}),
        makeScale({{Selector::patternOf(trace.names[trace.ops[any].name])}, dice.below(8) / 2.0}),
        // These two would make a job of several ranks, so they are switched off.
        {action::FillRanks{2}, "fill", 0, false},
        {action::SetWorldSize{4}, "resize", 0, false},
        {action::Unusable{"drop", Reach::OneRank, "{}", "it lacks \"targets\""}, "unusable", trace.rank},
    };
    static_assert(std::variant_size_v<Action> == std::size(choices) - 2,
                  "each kind is here, and times and trims twice");
    return choices[static_cast<std::size_t>(dice.below(std::ssize(choices)))];
}

Strings damagedRun(int seed)
{
    const SyntheticRun run = randomRun(seed, Programs::WithGloo);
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
        return std::tuple<Nanos, Nanos, OpIndex, OpIndex, TrackIndex, NodeRole, int>(
            node.start, node.duration, node.op, node.next, node.track, node.role, node.absorbed);
    };
    const auto sameEdge = [&](Edge one, Edge other) {
        one.from = NodeIndex(a.positionOf(one.from));
        other.from = NodeIndex(b.positionOf(other.from));
        return one == other;
    };
    for (Index at = 0; at < a.size(); ++at) {
        if (fields(a.node(left[at])) != fields(b.node(right[at])))
            return fmt::format("node {}", at);
        if (!std::ranges::equal(a.edgesTo(left[at]), b.edgesTo(right[at]), sameEdge))
            return fmt::format("the edges into node {}", at);
    }
    for (OpIndex op{0}; op < a.nodeOf.size(); ++op) {
        if (a.nodeOf[op] == none ? b.nodeOf[op] != none
                                 : b.nodeOf[op] == none || a.positionOf(a.nodeOf[op]) != b.positionOf(b.nodeOf[op]))
            return fmt::format("the node of op {}", op.value());
    }
    return {};
}

std::string repairAtRandom(Document& document, Dice& dice, int rounds)
{
    for (int round = 0; round < rounds; ++round) {
        try {
            if (!document.repairs().empty() && dice.below(5) < 2)
                document.undo();
            else
                document.apply(randomRepair(document, dice));
        } catch (const Failure&) {
            document.undo(); // the trim names an iteration that there is not
        }
        const Model& model = document.model();
        Progress progress;
        const Model fresh = buildModel(model.trace, model.repairs, {}, progress);
        if (const std::string fault = firstDifference(model.graph, fresh.graph); !fault.empty())
            return fmt::format("{} in round {}, under {}", fault, round, document.savedRepairs());
    }
    return "";
}

} // namespace tracemend::test
