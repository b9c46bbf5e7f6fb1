#pragma once

#include "core/repair/Place.h"

namespace tracemend {

/// The comments name the members of Repair that each kind uses.
enum class RepairKind : std::uint8_t {
    Link,             ///< The device ops `targets` get the launcher `other`.
    LinkByNeighbours, ///< `targets` get the launchers of their neighbours in the stream.
    Unlink,           ///< `targets`
    Match,            ///< The host operator `targets` gets the time of the event `other`.
    SetTime,          ///< `targets`, `start`, `duration`. Of several, the earliest starts at `start`, the rest in step.
    AcceptEstimate,   ///< `targets`
    ShiftClock,       ///< All device ops move by `duration`.
    Reparent,         ///< `targets` go under `other`.
    AddDependency,    ///< `edges`
    RemoveDependency, ///< `edges`
    RemoveDangling,   ///< `targets` lose their edges to absent nodes.
    Drop,             ///< `targets`
    KeepTracedProcess, ///< Drops what forked processes wrote.
    EditComm,          ///< `targets`, `comm`
    TrimToOverlap,     ///< Leaves out what only one trace recorded.
    Accept,            ///< The warning `problem` is settled as it stands.
    Trim,              ///< `trim`, for all ranks. The last one counts.
    FillRanks,         ///< Absent ranks below `worldSize` are copies of a recorded one.
};
inline constexpr std::size_t repairKindCount = 18;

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

/// One decision of the user's. A document is its inputs and a list of these.
struct Repair {
    RepairKind kind = RepairKind::Drop;
    int rank = 0;
    std::string label; ///< For the history.
    bool enabled = true;
    std::vector<PlaceRange> targets;
    std::optional<Place> other;
    std::vector<std::pair<Place, Place>> edges;
    std::optional<Nanos> start;
    std::optional<Nanos> duration;
    CommEdit comm;
    Trim trim;
    std::string problem;
    int worldSize = 0;

    bool forAllRanks() const { return kind == RepairKind::Trim || kind == RepairKind::FillRanks; }
    bool operator==(const Repair&) const = default;
};

using Repairs = std::vector<Repair>;
using OpEdge = std::pair<OpIndex, OpIndex>;

/// The name of a kind in the repairs file.
std::string_view nameOf(RepairKind kind);
/// The enabled repairs that bear on one rank.
Repairs repairsOfRank(const Repairs& repairs, int rank);

/// "aten::mm (id 12)" or "sgemm (correlation 7)"
std::string opLabel(const Trace& trace, OpIndex op);

/// Each of these makes a repair with its label.
Repair makeRepair(const Trace& trace, RepairKind kind, const std::vector<OpIndex>& targets, OpIndex other = none);
Repair makeEdgeRepair(const Trace& trace, RepairKind kind, const std::vector<OpEdge>& edges);
Repair makeSetTime(const Trace& trace, const std::vector<OpIndex>& targets, std::optional<Nanos> start,
                   std::optional<Nanos> duration);
Repair makeShiftClock(const Trace& trace, Nanos shift);
Repair makeAccept(int rank, const std::string& problem);
Repair makeTrim(const Trim& trim);
Repair makeFillRanks(int worldSize);

} // namespace tracemend
