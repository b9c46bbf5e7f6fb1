#pragma once

#include "core/trace/Trace.h"

namespace tracemend {

enum class Category : std::uint8_t { Ignored, Operator, Annotation, Call, DeviceOp, Frame, Sync, Flow };

/// A timed event of the device trace, with what linking needs of it.
struct Event {
    Nanos start = noTime;
    Nanos duration = noTime;
    RecordRef place;
    std::uint64_t key = noId; ///< An operator's `Record function id`, a flow's id, else the `correlation`.
    std::uint64_t externalId = noId;
    NameId name;
    TrackIndex track = none;
    std::int32_t sequence = -1;
    Category category = Category::Ignored;
    char phase = 0;
    bool mended : 1 = false;
    bool hasArgs : 1 = false;
    bool hasComm : 1 = false; ///< It carries a collective's metadata.
    bool unfinished : 1 = false;
    bool badTime : 1 = false;

    bool staged : 1 = false;
    bool context : 1 = false; ///< See Op.

    Nanos end() const { return start + duration; }
};

struct SyncEvent {
    std::uint64_t correlation = noId;
    std::uint64_t recordCorrelation = noId;
    TrackIndex stream = none;
    TrackIndex awaitedStream = none;
};

/// A timed event of a category that no table knows. Its `track` is not set.
struct OtherEvent {
    Event event;
    NameId category;
    NameId pid;
    NameId tid;
};

/// The events of a rank's device traces, each table in file order.
struct DeviceEvents {
    ByTrack<Track> tracks;
    Column<Event> operators;
    Column<Event> calls;
    Column<Event> deviceOps;
    Column<Frame> frames;
    std::vector<Event> flows;  ///< Only those that say more than the event before them.
    std::vector<Event> halves; ///< Begin and end events, until they are paired.
    std::vector<SyncEvent> syncs;
    std::vector<OtherEvent> others; ///< Until they are device ops, or counted.
    UnreadEvents unread;
    bool launchesAreFlows = false;
    bool hadHalves = false;
    /// Where only a part is read: a time, and how many operators that were skipped began up to then. It ascends.
    std::vector<std::pair<Nanos, std::uint64_t>> skippedOperators;
    Nanos baseTime = 0;          ///< What the times count from.
    Nanos captureBegin = noTime; ///< As the profiler states it.
    Nanos captureEnd = noTime;

    void add(const Event& event);
};

/// An op with the name, time, track and flags of an event.
Op opOfEvent(const Event& event);

/// Turns begin and end events into complete ones.
void pairHalves(DeviceEvents& events);

/// Flags each time that is absent, not positive or far outside the capture, and each impossible duration.
/// A flagged operator gets the start of the one before it, so that it keeps its place; other starts become noTime.
void checkTimes(DeviceEvents& events);

/// Puts the tracks in an order that does not depend on the file's, and gives Gloo's sends and receives, which
/// outlive their callers, tracks of their own.
void arrangeTracks(DeviceEvents& events, const Names& names);

} // namespace tracemend
