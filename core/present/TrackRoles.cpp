#include "core/present/TrackRoles.h"

#include "core/base/Text.h"

namespace tracemend {
namespace {

constexpr std::size_t opsToCheck = 1000;

template <typename Item>
std::span<const Item> firstOf(const std::vector<Item>& items)
{
    return std::span(items).first(std::min(items.size(), opsToCheck));
}

/// The thread that marks the iterations, or else the busiest.
TrackIndex findMainThread(const Model& model)
{
    for (const Iteration& iteration : model.iterations->list) {
        if (iteration.mark != none)
            return model.state.ops[iteration.mark].track;
    }
    const auto& threads = model.calls->byTrack;
    return TrackIndex(std::ranges::max_element(threads, {}, &std::vector<CallOrder::Entry>::size) - threads.begin());
}

/// `none` if no stream has an op.
TrackIndex findMainStream(const Model& model)
{
    const ByOp<bool> communicates = model.state.communicatingOps();
    std::pair<Nanos, TrackIndex> busiest(0, none);
    for (const TrackIndex stream : model.schedule->streams) {
        Nanos busy = 0;
        for (const DeviceSchedule::Slot& slot : model.schedule->byTrack[stream])
            busy = addTime(busy, 1 + (communicates[slot.op] ? 0 : model.state.ops[slot.op].duration));
        if (busy > busiest.first)
            busiest = {busy, stream};
    }
    return busiest.second;
}

/// It has few operators beside the main thread, and they take little of the time.
bool isQuietThread(const Model& model, TrackIndex track, TrackIndex mainThread)
{
    constexpr Index smallShare = 100;
    const std::vector<CallOrder::Entry>& own = model.calls->byTrack[track];
    if (track == mainThread || mainThread >= model.calls->byTrack.size() ||
        own.size() > model.calls->byTrack[mainThread].size() / smallShare)
        return false;
    Nanos busy = 0;
    for (const CallOrder::Entry& entry : own)
        busy = addTime(busy, model.state.ops[entry.op].duration);
    Nanos all = 0;
    for (const Step& step : model.steps)
        all = addTime(all, step.length());
    return busy <= all / smallShare;
}

std::string roleOfStream(const Model& model, TrackIndex track)
{
    const auto slots = firstOf(model.schedule->byTrack[track]);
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

std::string titleOfThread(const Model& model, TrackIndex track, TrackIndex mainThread)
{
    const Track& thread = model.trace->tracks[track];
    if (thread.process != 0)
        return thread.label;
    if (track == mainThread)
        return "main thread";
    for (const CallOrder::Entry& entry : firstOf(model.calls->byTrack[track])) {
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

ByTrack<TrackRole> findTrackRoles(const Model& model)
{
    const TrackIndex mainThread = findMainThread(model);
    const TrackIndex mainStream = findMainStream(model);
    ByTrack<TrackRole> roles(model.trace->tracks.size());
    for (TrackIndex track{0}; track < roles.size(); ++track) {
        const Track& own = model.trace->tracks[track];
        roles[track].title =
            own.isStream ? roleOfStream(model, track) + own.label : titleOfThread(model, track, mainThread);
        roles[track].isMain = track == mainThread || track == mainStream;
        roles[track].isQuiet = !own.isStream && own.process == 0 && isQuietThread(model, track, mainThread);
    }
    for (const Comm& comm : model.state.comms) {
        if (const TrackIndex track = model.state.ops[comm.op].track; track != none)
            roles[track].communicates = true;
    }
    return roles;
}

} // namespace tracemend
