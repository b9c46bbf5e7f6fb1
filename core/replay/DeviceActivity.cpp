#include "core/replay/DeviceActivity.h"

#include "core/base/Assert.h"
#include "core/graph/rules/Thresholds.h"

namespace tracemend {
namespace {

using Span = DeviceActivity::Span;

/// Ops that are not exported count too, since they kept the device busy.
std::vector<Span> listDeviceOps(const Model& model)
{
    const ByOp<bool> communicates = model.state.communicatingOps();
    std::vector<Span> spans;
    for (const TrackIndex stream : model.schedule->streams) {
        const std::ptrdiff_t known = std::ssize(spans);
        for (const DeviceSchedule::Slot& slot : model.schedule->byTrack[stream]) {
            if (slot.start != maxTime)
                spans.push_back(
                    {slot.start, slot.end, slot.op, communicates[slot.op] ? StepPart::Transfer : StepPart::Compute});
        }
        std::ranges::inplace_merge(spans, spans.begin() + known, {}, &Span::begin);
    }
    return spans;
}

/// Adds the time in which the next op had been launched and nothing ran.
std::vector<Span> withIdleTime(const std::vector<Span>& ops, const DeviceSchedule& schedule)
{
    std::vector<Span> spans;
    Nanos busyUntil = noTime;
    for (const Span& op : ops) {
        const Nanos launched = schedule.slot(op.op)->launched;
        if (const Nanos ready = std::max(busyUntil, launched); ready != noTime && ready < op.begin)
            spans.push_back({ready, op.begin, op.op,
                             op.begin - ready < thresholds::unexplainedWait ? StepPart::IdleBetweenOps
                                                                            : StepPart::IdleUnexplained});
        spans.push_back(op);
        busyUntil = std::max(busyUntil, op.end);
    }
    return spans;
}

std::vector<Span> listOperators(const Model& model)
{
    const ByOp<bool> communicates = model.state.communicatingOps();
    std::vector<Span> spans;
    model.graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
        const OpIndex op = node.role == NodeRole::Op ? node.op : operatorAround(model, node);
        if (op != none && node.start != noTime && (communicates[op] || model.state.ops[op].works()))
            spans.push_back({node.start, node.start + model.recordedDuration(index), op,
                             communicates[op] ? StepPart::Transfer : StepPart::Compute});
    });
    std::ranges::stable_sort(spans, {}, &Span::begin);
    return spans;
}

} // namespace

const char* describe(StepPart part)
{
    switch (part) {
    case StepPart::Compute:
        return "compute";
    case StepPart::Transfer:
        return "exposed transfer";
    case StepPart::Waiting:
        return "waiting for other ranks";
    case StepPart::IdleForHost:
        return "idle for the host";
    case StepPart::IdleBetweenOps:
        return "idle between kernels";
    case StepPart::IdleUnexplained:
        return "idle for no known reason";
    }
    TRACEMEND_UNREACHABLE();
}

DeviceActivity findActivity(const Model& model)
{
    if (!model.trace->usesDevice())
        return {listOperators(model), false};
    return {withIdleTime(listDeviceOps(model), *model.schedule), true};
}

} // namespace tracemend
