#include "core/import/read/DeviceEvents.h"

#include <map>
#include <numeric>

namespace tracemend {
namespace {

/// Joins each end to the latest open begin of its track, and of its name if it has one. False if time runs backwards.
bool joinHalves(const std::vector<Event>& halves, std::vector<Event>& complete)
{
    constexpr std::size_t reach = 64;
    std::map<TrackIndex, std::vector<std::size_t>> open;
    bool forwards = true;
    complete.clear();
    for (const Event& half : halves) {
        std::vector<std::size_t>& stack = open[half.track];
        if (half.phase == 'B') {
            stack.push_back(complete.size());
            complete.push_back(half);
            complete.back().duration = noTime;
            continue;
        }
        if (stack.empty()) {
            forwards = false;
            continue;
        }
        std::size_t at = stack.size() - 1;
        for (std::size_t back = 1; back <= std::min(reach, stack.size()); ++back) {
            if (complete[stack[stack.size() - back]].name == half.name) {
                at = stack.size() - back;
                break;
            }
        }
        Event& event = complete[stack[at]];
        stack.erase(stack.begin() + static_cast<std::ptrdiff_t>(at));
        event.duration = event.start == noTime || half.start == noTime ? noTime : half.start - event.start;
        forwards = forwards && event.duration >= 0;
        if (!event.hasArgs && half.hasArgs) {
            event.key = half.key;
            event.externalId = half.externalId;
            event.sequence = half.sequence;
            event.hasArgs = true;
        }
    }
    return forwards;
}

struct Bounds {
    Nanos begin = 1;
    Nanos end = maxTime;
};

Bounds plausibleTimes(const DeviceEvents& events)
{
    std::vector<Nanos> starts;
    for (const Column<Event>* table : {&events.operators, &events.calls, &events.deviceOps}) {
        for (Index row = 0; row < table->size(); row += 1 + table->size() / 4096) {
            if ((*table)[row].start > 0)
                starts.push_back((*table)[row].start);
        }
        if (starts.size() > 2)
            break;
    }
    if (starts.empty())
        return {};
    std::ranges::sort(starts);
    Nanos begin = starts[starts.size() / 10];
    Nanos end = starts[starts.size() - 1 - starts.size() / 10];
    Nanos margin = std::max(100 * std::min(end - begin, maxDuration), 600 * second);
    if (events.captureBegin > 0 && events.captureBegin <= end && begin <= events.captureEnd) {
        begin = std::min(begin, events.captureBegin);
        end = std::max(end, events.captureEnd);
        margin = std::clamp(end - begin, 10 * second, maxDuration);
    }
    return {std::max<Nanos>(1, begin - margin), addTime(end, margin)};
}

void checkTable(Column<Event>& table, Bounds bounds, std::vector<Nanos>* lastStarts)
{
    for (Index row = 0; row < table.size(); ++row) {
        Event& event = table.edit(row);
        const bool badStart = event.start < bounds.begin || event.start > bounds.end;
        const bool badDuration = event.duration < 0 || event.duration > maxDuration;
        event.badTime = badStart || badDuration;
        if (badDuration || (badStart && lastStarts))
            event.duration = 0;
        if (badStart)
            event.start = lastStarts ? (*lastStarts)[event.track] : noTime;
        else if (lastStarts)
            (*lastStarts)[event.track] = event.start;
    }
}

void separateTransfers(DeviceEvents& events, const Names& names)
{
    std::vector<Index> transfers;
    for (Index row = 0; row < events.operators.size(); ++row) {
        const NameId name = events.operators[row].name;
        if (names.traits(name).gloo && (names[name].starts_with("gloo:send") || names[name].starts_with("gloo:recv")))
            transfers.push_back(row);
    }
    std::ranges::stable_sort(transfers, {}, [&](Index row) { return events.operators[row].start; });
    constexpr std::size_t mostAtOnce = 256;
    std::map<TrackIndex, std::vector<std::pair<TrackIndex, Nanos>>> busyUntil;
    for (const Index row : transfers) {
        Event& event = events.operators.edit(row);
        auto& slots = busyUntil[event.track];
        auto slot = std::ranges::find_if(slots, [&](const auto& other) { return other.second <= event.start; });
        if (slot == slots.end() && slots.size() < mostAtOnce) {
            Track track = events.tracks[event.track];
            track.tid += "/" + std::to_string(slots.size() + 1);
            track.label = "transfers " + track.tid;
            events.tracks.push_back(track);
            slots.emplace_back(TrackIndex(events.tracks.size() - 1), 0);
            slot = slots.end();
        }
        if (slot == slots.end())
            --slot;
        event.track = slot->first;
        slot->second = event.end();
    }
}

template <typename Row>
void renumber(Column<Row>& table, const std::vector<TrackIndex>& tracks)
{
    for (Index row = 0; row < table.size(); ++row)
        table.edit(row).track = tracks[table[row].track];
}

} // namespace

void DeviceEvents::add(const Event& event)
{
    if (event.phase == 'B' || event.phase == 'E')
        halves.push_back(event);
    else if (event.category == Category::Operator || event.category == Category::Annotation)
        operators.append(event);
    else if (event.category == Category::Call)
        calls.append(event);
    else if (event.category == Category::DeviceOp)
        deviceOps.append(event);
    else if (event.category == Category::Flow)
        flows.push_back(event);
    else if (event.category == Category::Frame && event.start > 0 && event.duration >= 0 &&
             event.duration < maxDuration)
        frames.append({event.start, event.duration, event.name, event.track});
}

Op opOfEvent(const Event& event)
{
    Op op;
    op.start = event.start;
    op.duration = event.duration;
    op.event = event.place;
    op.name = event.name;
    op.track = event.track;
    op.mended = event.mended;
    op.staged = event.staged;
    op.context = event.context;
    op.annotation = event.category == Category::Annotation;
    op.noArgs = !event.hasArgs;
    op.badTime = event.badTime;
    op.estimated = event.badTime;
    return op;
}

void pairHalves(DeviceEvents& events)
{
    std::vector<Event> halves = std::move(events.halves);
    events.halves.clear();
    std::vector<Event> complete;
    if (!joinHalves(halves, complete)) {
        std::ranges::stable_sort(halves, {}, &Event::start);
        joinHalves(halves, complete);
    }
    if (complete.empty())
        return;
    for (Column<Event>* table : {&events.operators, &events.calls, &events.deviceOps}) {
        for (Index row = 0; row < table->size(); ++row)
            complete.push_back((*table)[row]);
        *table = Column<Event>();
    }
    std::ranges::sort(complete, {}, [](const Event& event) { return event.place.offset(); });
    for (Event& event : complete) {
        event.phase = 'X';
        events.add(event);
    }
}

void checkTimes(DeviceEvents& events)
{
    const Bounds bounds = plausibleTimes(events);
    std::vector<Nanos> lastStarts(events.tracks.size(), noTime);
    for (Index row = events.operators.size(); row-- > 0;) {
        if (const Event& event = events.operators[row]; event.start >= bounds.begin && event.start <= bounds.end)
            lastStarts[event.track] = event.start;
    }
    checkTable(events.operators, bounds, &lastStarts);
    checkTable(events.calls, bounds, nullptr);
    checkTable(events.deviceOps, bounds, nullptr);
    std::erase_if(events.flows,
                  [&](const Event& flow) { return flow.start < bounds.begin || flow.start > bounds.end; });
}

void arrangeTracks(DeviceEvents& events, const Names& names)
{
    separateTransfers(events, names);
    std::vector<TrackIndex> order(events.tracks.size());
    std::iota(order.begin(), order.end(), TrackIndex());
    std::ranges::sort(order, {}, [&](TrackIndex index) {
        const Track& track = events.tracks[index];
        return std::tuple(track.isStream, std::string_view(track.pid), track.tid != track.pid && !track.isStream,
                          track.tid.size(), std::string_view(track.tid));
    });
    std::vector<TrackIndex> renumbered(order.size());
    ByTrack<Track> tracks;
    for (const TrackIndex index : order) {
        renumbered[index] = static_cast<TrackIndex>(tracks.size());
        tracks.push_back(std::move(events.tracks[index]));
    }
    events.tracks = std::move(tracks);
    renumber(events.operators, renumbered);
    renumber(events.calls, renumbered);
    renumber(events.deviceOps, renumbered);
    renumber(events.frames, renumbered);
    for (Event& flow : events.flows)
        flow.track = renumbered[flow.track];
    for (SyncEvent& sync : events.syncs) {
        for (TrackIndex* track : {&sync.stream, &sync.awaitedStream})
            *track = *track == none ? none : renumbered[*track];
    }
}

} // namespace tracemend
