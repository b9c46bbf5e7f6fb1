#include "core/replay/OperatorTimes.h"

#include "core/graph/builder/BuildInput.h"

namespace tracemend {
namespace {

/// A gap on a thread may reach over the ends of several scopes. Each gets its part. Returns what lies outside all.
Nanos shareGap(const Model& model, const Node& gap, ByOp<OwnTime>& times)
{
    const OpRows& ops = model.recorded().ops;
    Nanos cursor = gap.start;
    const Nanos end = gap.start + gap.duration;
    OpIndex op = gap.op;
    for (int level = 0; op != none && cursor < end && level < parentReach && ops[op].track == gap.track;
         ++level, op = ops[op].parent) {
        if (!ops[op].timed() || ops[op].end() <= cursor)
            continue;
        const Nanos until = std::min(end, ops[op].end());
        times[op].host += until - cursor;
        cursor = until;
    }
    return end - cursor;
}

} // namespace

ByOp<OwnTime> findOwnTimes(const Model& model, NodeIndex first, NodeIndex end)
{
    const OpRows& ops = model.state.ops;
    ByOp<OwnTime> times(ops.size());
    TrackIndex mainThread = none;
    model.graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
        if (node.op == none || node.track == none || ops[node.op].isRoot())
            return;
        const Op& op = ops[node.op];
        if (mainThread == none && op.timed() && !op.onDevice())
            mainThread = node.track;
        if (index < first || index >= end)
            return;
        if (node.role == NodeRole::Gap && node.start != noTime) {
            const Nanos outside = shareGap(model, node, times);
            if (const OpIndex root = model.trace->tracks[node.track].root; node.track == mainThread && root != none)
                times[root].host += outside;
        } else if (node.role == NodeRole::Op && op.onDevice()) {
            const bool hasOperator =
                op.parent != none && !ops[op.parent].isRoot() && model.scope.statuses[op.parent] == ExportStatus::Kept;
            times[hasOperator ? op.parent : node.op].add({hasOperator ? 0.0 : 1.0, 0, node.duration});
        } else if (node.role == NodeRole::Op && !model.trace->tracks[node.track].isStream) {
            times[node.op].add({op.kind == OpKind::Synthetic ? 0.0 : 1.0, node.duration, 0});
        }
    });
    return times;
}

std::string kindNameOf(const Model& model, OpIndex op)
{
    if (model.state.ops[op].isRoot())
        return "[between operators]";
    const std::string& name = model.state.name(op);
    // The hash that follows differs from rank to rank.
    if (constexpr std::string_view compiled = "## Call CompiledFxGraph"; name.starts_with(compiled))
        return std::string(compiled);
    const std::size_t stem = name.find_last_not_of("0123456789");
    return stem != std::string::npos && name[stem] == '#' ? name.substr(0, stem + 1) : name;
}

TimesByName sumByName(const Model& model, const ByOp<OwnTime>& times)
{
    std::unordered_map<NameId, std::pair<OpIndex, OwnTime>> byName;
    for (OpIndex op{0}; op < times.size(); ++op) {
        const bool isInStep = model.iterationOf(op) != none || model.state.ops[op].isRoot() ||
                              model.scope.statuses[op] == ExportStatus::Clipped;
        if (isInStep && (times[op].count > 0 || times[op].host > 0 || times[op].device > 0))
            byName.try_emplace(model.state.ops[op].name, op, OwnTime()).first->second.second.add(times[op]);
    }
    TimesByName sums;
    for (const auto& [name, entry] : byName)
        sums[kindNameOf(model, entry.first)].add(entry.second);
    return sums;
}

} // namespace tracemend
