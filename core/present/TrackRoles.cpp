#include "core/present/TrackRoles.h"

#include "core/base/Text.h"

namespace tracemend {
namespace {

constexpr std::size_t opsToJudge = 1000;

template <typename Item>
std::span<const Item> firstOf(const std::vector<Item>& items)
{
    return std::span(items).first(std::min(items.size(), opsToJudge));
}

/// The thread that marks the iterations, or else the busiest.
LaneIndex findMainThread(const Model& model)
{
    for (const Iteration& iteration : model.iterations->list) {
        if (iteration.mark != none)
            return model.state.ops[iteration.mark].lane;
    }
    const auto& threads = model.calls->byLane;
    return LaneIndex(std::ranges::max_element(threads, {}, &std::vector<CallOrder::Entry>::size) - threads.begin());
}

std::string roleOfStream(const Model& model, LaneIndex lane)
{
    const auto slots = firstOf(model.schedule->byLane[lane]);
    std::size_t transfers = 0;
    std::size_t ofNccl = 0;
    std::size_t copies = 0;
    for (const DeviceSchedule::Slot& slot : slots) {
        const std::string& name = model.state.name(slot.op);
        const bool communicates = !model.state.commsOf(slot.op).empty();
        transfers += communicates ? 1 : 0;
        ofNccl += communicates && contains(name, "nccl") ? 1 : 0;
        copies += !communicates && isCopy(name) ? 1 : 0;
    }
    const std::size_t kernels = slots.size() - transfers - copies;
    if (transfers > kernels)
        return 2 * ofNccl > transfers ? "NCCL " : "comm ";
    if (kernels == 0)
        return copies > 0 ? "copy " : "";
    return "compute ";
}

std::string titleOfThread(const Model& model, LaneIndex lane, LaneIndex mainThread)
{
    const Lane& thread = model.trace->lanes[lane];
    if (thread.process != 0)
        return thread.label;
    if (lane == mainThread)
        return "main thread";
    for (const CallOrder::Entry& entry : firstOf(model.calls->byLane[lane])) {
        if (model.state.traits(entry.op).backward)
            return "autograd thread";
        if (model.state.traits(entry.op).gloo)
            return "Gloo " + thread.label;
    }
    return thread.label;
}

} // namespace

bool isCopy(std::string_view name)
{
    return name.starts_with("Memcpy") || name.starts_with("Memset");
}

ByLane<TrackRole> findTrackRoles(const Model& model)
{
    const LaneIndex mainThread = findMainThread(model);
    ByLane<TrackRole> roles(model.trace->lanes.size());
    for (LaneIndex lane{0}; lane < roles.size(); ++lane) {
        const Lane& track = model.trace->lanes[lane];
        roles[lane].title =
            track.isStream ? roleOfStream(model, lane) + track.label : titleOfThread(model, lane, mainThread);
    }
    for (const Comm& comm : model.state.comms) {
        if (const LaneIndex lane = model.state.ops[comm.op].lane; lane != none)
            roles[lane].communicates = true;
    }
    return roles;
}

} // namespace tracemend
