#pragma once

#include "core/repair/RecordOffset.h"
#include "core/repair/Selector.h"

#include <variant>

namespace tracemend {

struct Trim {
    std::string annotation;                            ///< Empty for the default.
    std::optional<std::pair<Index, Index>> iterations; ///< First and last.
    std::optional<std::pair<Nanos, Nanos>> times;

    bool keepsAll() const { return !iterations && !times; }
    bool operator==(const Trim&) const = default;
};

struct CommEdit {
    std::optional<CommType> type; ///< Unknown makes the op plain compute.
    std::optional<std::int64_t> bytes;
    std::optional<std::string> group;
    std::optional<int> peer;

    bool operator==(const CommEdit&) const = default;
};

using Targets = std::vector<OffsetRange>;
using OffsetEdges = std::vector<std::pair<RecordOffset, RecordOffset>>;

/// Which ranks a repair is about.
enum class Reach : std::uint8_t {
    OneRank,  ///< It names records of one rank's files.
    EachRank, ///< It changes every rank.
    World,    ///< It changes which ranks there are, and no rank by itself.
};

/// What a repair does. Each action has its `kind` in the repairs file and its `reach`. One that is made from ops has
/// the `label` of the history, in which {0} is the targets and {1} the other op.
namespace action {

/// Gives device ops a launcher.
struct Link {
    static constexpr std::string_view kind = "link";
    static constexpr std::string_view label = "Link {0} to {1}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    RecordOffset launcher;
    bool operator==(const Link&) const = default;
};

/// Gives device ops the launchers of their neighbours in the stream.
struct LinkByNeighbours {
    static constexpr std::string_view kind = "link-by-neighbours";
    static constexpr std::string_view label = "Link {0} by stream neighbours";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    bool operator==(const LinkByNeighbours&) const = default;
};

/// Takes from device ops their launchers, and from operators their events.
struct Unlink {
    static constexpr std::string_view kind = "unlink";
    static constexpr std::string_view label = "Unlink {0}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    bool operator==(const Unlink&) const = default;
};

/// Gives one host operator the time of an event. One that was matched at first is named by that operator.
struct Match {
    static constexpr std::string_view kind = "match";
    static constexpr std::string_view label = "Match {0} with the event {1}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    RecordOffset event;
    bool operator==(const Match&) const = default;
};

/// Of several targets, the earliest starts at `start`, and the rest move in step.
struct SetTime {
    static constexpr std::string_view kind = "set-time";
    static constexpr std::string_view label = "Set the time of {0}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    std::optional<Nanos> start;
    std::optional<Nanos> duration;
    bool operator==(const SetTime&) const = default;
};

struct AcceptEstimate {
    static constexpr std::string_view kind = "accept-estimate";
    static constexpr std::string_view label = "Accept the estimated time of {0}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    bool operator==(const AcceptEstimate&) const = default;
};

/// Moves all device ops.
struct ShiftClock {
    static constexpr std::string_view kind = "shift-clock";
    static constexpr Reach reach = Reach::OneRank;
    Nanos shift = 0;
    bool operator==(const ShiftClock&) const = default;
};

struct Reparent {
    static constexpr std::string_view kind = "reparent";
    static constexpr std::string_view label = "Move {0} under {1}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    RecordOffset parent;
    bool operator==(const Reparent&) const = default;
};

struct AddDependency {
    static constexpr std::string_view kind = "add-dependency";
    static constexpr std::string_view label = "Add {0}";
    static constexpr Reach reach = Reach::OneRank;
    OffsetEdges edges;
    bool operator==(const AddDependency&) const = default;
};

struct RemoveDependency {
    static constexpr std::string_view kind = "remove-dependency";
    static constexpr std::string_view label = "Remove {0}";
    static constexpr Reach reach = Reach::OneRank;
    OffsetEdges edges;
    bool operator==(const RemoveDependency&) const = default;
};

struct RemoveDangling {
    static constexpr std::string_view kind = "remove-dangling";
    static constexpr std::string_view label = "Remove the edges from absent nodes to {0}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    bool operator==(const RemoveDangling&) const = default;
};

struct Drop {
    static constexpr std::string_view kind = "drop";
    static constexpr std::string_view label = "Drop {0}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    bool operator==(const Drop&) const = default;
};

/// Drops what forked processes wrote.
struct KeepTracedProcess {
    static constexpr std::string_view kind = "keep-traced-process";
    static constexpr Reach reach = Reach::OneRank;
    bool operator==(const KeepTracedProcess&) const = default;
};

struct EditComm {
    static constexpr std::string_view kind = "edit-communication";
    static constexpr std::string_view label = "Edit the communication of {0}";
    static constexpr Reach reach = Reach::OneRank;
    Targets targets;
    CommEdit edit;
    bool operator==(const EditComm&) const = default;
};

/// Makes the ops that match communicate. See markCommunication().
struct MarkComm {
    static constexpr std::string_view kind = "mark-communication";
    static constexpr Reach reach = Reach::EachRank;
    Selector selector;
    CommType type = CommType::Unknown; ///< Unknown makes them plain compute.
    std::optional<std::int64_t> bytes;
    std::optional<std::string> group;
    bool operator==(const MarkComm&) const = default;
};

/// Makes the ops that match take longer or shorter.
struct Scale {
    static constexpr std::string_view kind = "scale";
    static constexpr Reach reach = Reach::EachRank;
    static constexpr double largestFactor = 1e6;
    Selector selector;
    double factor = 1;
    bool operator==(const Scale&) const = default;
};

/// Leaves out what only one of the two traces recorded.
struct TrimToOverlap {
    static constexpr std::string_view kind = "trim-to-overlap";
    static constexpr Reach reach = Reach::OneRank;
    bool operator==(const TrimToOverlap&) const = default;
};

/// Settles a warning as it stands.
struct Accept {
    static constexpr std::string_view kind = "accept";
    static constexpr Reach reach = Reach::OneRank;
    std::string problem; ///< Its kind.
    /// What tells it from others of its kind. Without that, all of them are settled.
    std::optional<std::string> only;
    bool operator==(const Accept&) const = default;
};

/// The last one counts.
struct SetTrim {
    static constexpr std::string_view kind = "trim";
    static constexpr Reach reach = Reach::EachRank;
    Trim trim;
    bool operator==(const SetTrim&) const = default;
};

/// Makes the absent ranks below `worldSize` copies of a recorded one.
struct FillRanks {
    static constexpr std::string_view kind = "fill-ranks";
    static constexpr Reach reach = Reach::World;
    int worldSize = 0;
    bool operator==(const FillRanks&) const = default;
};

/// Exports a data-parallel job for another number of ranks.
struct SetWorldSize {
    static constexpr std::string_view kind = "world-size";
    static constexpr Reach reach = Reach::World;
    int worldSize = 0;
    bool operator==(const SetWorldSize&) const = default;
};

/// A saved repair that lacks a field that its kind needs, or has one that it cannot use. It is reported as skipped,
/// and saved again as it was.
struct Unusable {
    std::string kind;
    Reach reach = Reach::OneRank;
    std::string fields; ///< A JSON object.
    std::string fault;
    bool operator==(const Unusable&) const = default;
};

} // namespace action

/// Whatever handles repairs visits this list, so it does not compile until it handles a new action.
using Action = std::variant<action::Link, action::LinkByNeighbours, action::Unlink, action::Match, action::SetTime,
                            action::AcceptEstimate, action::ShiftClock, action::Reparent, action::AddDependency,
                            action::RemoveDependency, action::RemoveDangling, action::Drop, action::KeepTracedProcess,
                            action::EditComm, action::MarkComm, action::Scale, action::TrimToOverlap, action::Accept,
                            action::SetTrim, action::FillRanks, action::SetWorldSize, action::Unusable>;

} // namespace tracemend
