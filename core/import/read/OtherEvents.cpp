#include "core/import/read/OtherEvents.h"

#include "core/import/comm/Libraries.h"

#include <set>

namespace tracemend {
namespace {

using Pids = std::set<std::string, std::less<>>;

Pids pidsOf(const DeviceEvents& events, std::initializer_list<const Column<Event>*> tables)
{
    std::set<TrackIndex> tracks;
    for (const Column<Event>* table : tables) {
        for (Index row = 0; row < table->size(); ++row)
            tracks.insert((*table)[row].track);
    }
    Pids pids;
    for (const TrackIndex track : tracks)
        pids.insert(events.tracks[track].pid);
    return pids;
}

/// Takes the events that a flow ends at out of the others, with the flow's id as their correlation.
std::vector<OtherEvent> takeLaunched(DeviceEvents& events, const Names& names)
{
    std::map<std::tuple<Nanos, std::string_view, std::string_view>, std::uint64_t> flowEnds;
    for (const Event& flow : events.flows) {
        if (flow.phase == 'f')
            flowEnds.try_emplace({flow.start, events.tracks[flow.track].pid, events.tracks[flow.track].tid}, flow.key);
    }
    std::vector<OtherEvent> launched;
    std::erase_if(events.others, [&](const OtherEvent& other) {
        const auto flow = flowEnds.extract({other.event.start, names[other.pid], names[other.tid]});
        if (!flow)
            return false;
        launched.push_back(other);
        launched.back().event.key = flow.mapped();
        return true;
    });
    return launched;
}

} // namespace

bool holdsNoWork(std::string_view category)
{
    constexpr std::string_view known[] = {
        "gpu_user_annotation",  "cuda_event",          "xpu_sync",          "overhead",     "Trace",
        "external_correlation", "cuda_profiler_range", "cpu_instant_event", "mtia_insight", "mtia_counters",
        "xpu_scope_profiler",   "hardware_counters"};
    return std::ranges::find(known, category) != std::end(known);
}

void sortOtherEvents(DeviceEvents& events, const Names& names, const StreamFinder& findStream)
{
    if (events.others.empty())
        return;
    const Pids hosts = pidsOf(events, {&events.operators, &events.calls});
    std::erase_if(events.others, [&](const OtherEvent& other) { return hosts.contains(names[other.pid]); });
    const std::vector<OtherEvent> launched = takeLaunched(events, names);
    events.launchesAreFlows = !launched.empty() && events.calls.empty();

    // Ascend shows a device's collectives as a process of their own.
    const auto computes = [&](const OtherEvent& other) { return !findKernel(names[other.event.name]); };
    const auto device = std::ranges::find_if(launched, computes);
    Pids devices = pidsOf(events, {&events.deviceOps});
    for (OtherEvent other : launched) {
        const std::string& pid = names[other.pid];
        const bool isApart = device != launched.end() && other.pid != device->pid && !computes(other);
        other.event.category = Category::DeviceOp;
        other.event.track = isApart ? findStream(names[device->pid], pid) : findStream(pid, names[other.tid]);
        events.add(other.event);
        devices.insert(pid);
    }
    for (const OtherEvent& other : std::exchange(events.others, {})) {
        if (!devices.empty() && !devices.contains(names[other.pid]))
            continue;
        ++events.unread.byCategory[names[other.category]];
        events.unread.time = addTime(events.unread.time, std::min(other.event.duration, maxDuration));
        if (!events.unread.first)
            events.unread.first = other.event.place;
    }
}

} // namespace tracemend
