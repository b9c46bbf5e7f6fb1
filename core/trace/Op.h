#pragma once

#include "core/base/Column.h"

#include <string>

namespace tracemend {

enum class OpKind : std::uint8_t {
    Operator,
    Process,
    Thread,
    GroupInit,   ///< `process_group:init`, which has no timed event.
    Placeholder, ///< Stands for a parent that was never written.
    Synthetic,   ///< A node of an ET that stands for no event, such as a gap.
    EventOnly,   ///< An event with no host record that is not exported, such as one outside the overlap.
    Device,      ///< A kernel, a copy or a memset.
};

/// Why a host operator has its time, or a device op its launcher.
enum class Evidence : std::uint8_t {
    None,
    RecordId,
    SequenceNumber,
    Structure,
    OwnEvent,
    Stored,
    Correlation,
    Flow,
    ExternalId,
    LaunchOrder,
    Neighbours,
    ByHand,
};

/// A host operator, a device op, or one of the few nodes that hold them together. The rest is in its records.
struct Op {
    Nanos start = noTime;
    Nanos duration = 0;
    RecordRef record; ///< In the host trace, the linked trace or the ET.
    RecordRef event;  ///< In the device traces, which count as one file.
    std::uint64_t id = noId;
    NameId name;
    OpIndex parent = none; ///< The enclosing operator, or the launcher.
    TrackIndex track = none;
    OpKind kind = OpKind::Operator;
    Evidence evidence = Evidence::None;
    bool mended : 1 = false;     ///< One of its records was damaged.
    bool annotation : 1 = false; ///< A label that the user's code or the profiler put around operators.
    bool outside : 1 = false;    ///< It lies where only one of the two traces was recording.
    bool enclosing : 1 = false;  ///< A scope with no event, around operators that have one.
    bool shadowed : 1 = false;   ///< Another record has its id, and counts instead.
    bool foreign : 1 = false;    ///< A forked process wrote it.
    bool noArgs : 1 = false;
    bool badTime : 1 = false; ///< The recorded time is invalid, and the user has not yet settled it.
    bool estimated : 1 = false;
    bool edited : 1 = false;
    bool dropped : 1 = false;
    bool reparented : 1 = false; ///< The user moved it under another operator.
    bool unrecorded : 1 = false; ///< An operator that only the device trace has. Its `id` merely keeps its place.
    bool unwound : 1 = false;    ///< Such an operator, whose record is absent since an exception passed through it.

    /// It is there only for the sake of other ops: a scope that a trim cut through, or earlier work of the device.
    bool context : 1 = false;
    bool staged : 1 = false; ///< A small copy from pageable memory, which the driver takes without blocking.

    bool timed() const { return start != noTime; }
    Nanos end() const { return start + duration; }
    /// Its id in the host trace, or noId.
    std::uint64_t hostId() const { return unrecorded ? noId : id; }
    bool onDevice() const { return kind == OpKind::Device; }
    /// Whether its self time is work. That of an annotation is whatever the profiler did not trace.
    bool works() const { return kind == OpKind::Operator && !annotation; }
    bool isRoot() const { return kind == OpKind::Process || kind == OpKind::Thread; }
    bool operator==(const Op&) const = default;
};

using OpRows = Column<Op, OpIndex>;

enum class UnlinkCause : std::uint8_t {
    None,
    BeforeRecording,
    LaunchLost,
    NoCorrelation,
    SharedCorrelation,
    NoParent,
    ByHand
};

/// What only a device op has.
struct Launch {
    std::uint64_t correlation = noId;
    CallIndex call = none;
    UnlinkCause cause = UnlinkCause::None;
};

/// A runtime or driver call.
struct Call {
    Nanos start = noTime;
    Nanos duration = 0;
    RecordRef event;
    std::uint64_t correlation = noId;
    NameId name;
    TrackIndex track = none;
    OpIndex op = none; ///< The innermost operator around it.
    bool hasWork = false;
    bool captured = false; ///< A launch into a graph that was being captured.
    bool outside = false;

    Nanos end() const { return start + duration; }
};

using CallRows = Column<Call, CallIndex>;

/// A Python frame. Only the timeline shows them.
struct Frame {
    Nanos start = noTime;
    Nanos duration = 0;
    NameId name;
    TrackIndex track = none;
};

/// A `cuda_sync` event: what a call really waited for.
struct Sync {
    CallIndex call = none;
    TrackIndex stream = none;        ///< The stream that waits, or that the host waits for.
    TrackIndex awaitedStream = none; ///< Where the awaited event was recorded,
    Nanos recordedAt = noTime;       ///< and when.
};

/// A CPU thread or a device stream.
struct Track {
    bool isStream = false;
    std::string pid;
    std::string tid;
    std::string label;
    std::int64_t number = 0; ///< The stream, or the host trace's `tid`.
    Index process = 0;       ///< 0 is the traced process; others are forked writers.
    OpIndex root = none;
};

enum class EdgeKind : std::uint8_t {
    Call,
    ProgramOrder,
    Launch,
    StreamOrder,
    StreamWait,
    HostWait,
    HandOff,
    GroupOrder,
    Tensor,
    Data, ///< Stated by the input or by the user.
};

/// A switch must have a case for every kind, so this knows them all.
constexpr const char* describe(EdgeKind kind)
{
    switch (kind) {
    case EdgeKind::Call:
        return "call";
    case EdgeKind::ProgramOrder:
        return "program order";
    case EdgeKind::Launch:
        return "launch";
    case EdgeKind::StreamOrder:
        return "stream order";
    case EdgeKind::StreamWait:
        return "stream wait";
    case EdgeKind::HostWait:
        return "host wait";
    case EdgeKind::HandOff:
        return "thread hand-off";
    case EdgeKind::Tensor:
        return "tensor";
    case EdgeKind::GroupOrder:
        return "group order";
    case EdgeKind::Data:
        return "dependency";
    }
    return nullptr;
}

inline constexpr std::size_t edgeKindCount = countValues<EdgeKind>([](EdgeKind kind) { return describe(kind); });

enum class EdgeOrigin : std::uint8_t {
    Recorded,
    Program,  ///< Inferred from what the program called, and from its tensors.
    Inferred, ///< Inferred from timing alone.
    Stored,
    ByHand,
};

inline bool isInferred(EdgeOrigin origin)
{
    return origin == EdgeOrigin::Program || origin == EdgeOrigin::Inferred;
}

/// A dependency between two ops that the input states or the user adds.
struct Dependency {
    OpIndex from = none;
    OpIndex to = none;
    EdgeKind kind = EdgeKind::Data;
    EdgeOrigin origin = EdgeOrigin::Stored;
    bool control = false;
    bool data = true;

    bool operator==(const Dependency&) const = default;
};

const char* describe(Evidence evidence);
const char* describe(UnlinkCause cause);

const char* describe(EdgeOrigin origin);

} // namespace tracemend
