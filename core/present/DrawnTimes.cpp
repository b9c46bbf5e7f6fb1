#include "core/present/DrawnTimes.h"

#include "core/replay/Scheduler.h"

namespace tracemend {
namespace {

bool anyTimed(const Repaired& state)
{
    for (OpIndex op{0}; op < state.ops.size(); ++op) {
        if (state.ops[op].timed())
            return true;
    }
    return false;
}

void placeByReplay(const Graph& graph, const Schedule& times, OpRows& ops)
{
    graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
        if (node.role == NodeRole::Op && !ops[node.op].isRoot())
            ops.edit(node.op).start = times.ends[index] - node.duration;
    });
}

void placeInCallOrder(const Graph& graph, OpRows& ops)
{
    Nanos clock = 0;
    graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge>) {
        if (node.role != NodeRole::Op || ops[node.op].isRoot())
            return;
        Op& op = ops.edit(node.op);
        op.start = clock;
        op.duration = microsecond;
        clock += microsecond;
    });
}

/// Later ids come first, so each op has its whole length by the time that it lengthens its caller.
void coverChildren(const Trace& trace, OpRows& ops)
{
    for (auto at = trace.byId.rbegin(); at != trace.byId.rend(); ++at) {
        const Op child = ops[*at];
        if (child.parent == none || !child.timed() || child.shadowed)
            continue;
        const Op& caller = ops[child.parent];
        const bool isAround =
            caller.timed() && !caller.isRoot() && caller.track == child.track && caller.start <= child.start;
        if (isAround && caller.end() < child.end())
            ops.edit(child.parent).duration = child.end() - caller.start;
    }
}

} // namespace

DrawnTimes findDrawnTimes(const Model& model, const Progress& progress)
{
    const bool hasTimes = anyTimed(model.state);
    if (hasTimes && model.trace->traits.durationsIncludeChildren)
        return {};

    auto drawn = std::make_shared<Repaired>(model.state);
    TimeSource source = TimeSource::Recorded;
    if (!hasTimes) {
        const Schedule times = model.graph.cyclic() ? Schedule() : schedule(model.graph, progress);
        source = times.length() > 0 ? TimeSource::Replay : TimeSource::CallOrder;
        if (source == TimeSource::Replay)
            placeByReplay(model.graph, times, drawn->ops);
        else
            placeInCallOrder(model.graph, drawn->ops);
    }
    coverChildren(*model.trace, drawn->ops);
    return {source, std::move(drawn)};
}

} // namespace tracemend
