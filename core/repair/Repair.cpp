#include "core/repair/Repair.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

struct KindText {
    std::string_view name;
    std::string_view label; ///< {0} is the targets, {1} the other op.
};

constexpr KindText kindTexts[repairKindCount] = {
    {"link", "Link {0} to {1}"},
    {"link-by-neighbours", "Link {0} by stream neighbours"},
    {"unlink", "Unlink {0}"},
    {"match", "Match {0} with the event {1}"},
    {"set-time", "Set the time of {0}"},
    {"accept-estimate", "Accept the estimated time of {0}"},
    {"shift-clock", ""},
    {"reparent", "Move {0} under {1}"},
    {"add-dependency", "Add {0}"},
    {"remove-dependency", "Remove {0}"},
    {"remove-dangling", "Remove the edges from absent nodes to {0}"},
    {"drop", "Drop {0}"},
    {"keep-traced-process", "Keep only the traced process"},
    {"edit-communication", "Edit the communication of {0}"},
    {"trim-to-overlap", "Trim to what both traces recorded"},
    {"accept", ""},
    {"trim", ""},
    {"fill-ranks", ""},
};

Repair blank(RepairKind kind, int rank, std::string label)
{
    Repair repair;
    repair.kind = kind;
    repair.rank = rank;
    repair.label = std::move(label);
    return repair;
}

std::string labelOf(RepairKind kind, const std::string& targets, const std::string& other = {})
{
    return fmt::format(fmt::runtime(kindTexts[static_cast<std::size_t>(kind)].label), targets, other);
}

} // namespace

std::string_view nameOf(RepairKind kind)
{
    return kindTexts[static_cast<std::size_t>(kind)].name;
}

Repairs repairsOfRank(const Repairs& repairs, int rank)
{
    Repairs result;
    std::ranges::copy_if(repairs, std::back_inserter(result), [rank](const Repair& repair) {
        return repair.enabled && (repair.forAllRanks() ? repair.kind == RepairKind::Trim : repair.rank == rank);
    });
    return result;
}

std::string opLabel(const Trace& trace, OpIndex op)
{
    const Op& read = trace.ops[op];
    std::string name = shortened(trace.names[read.name], 44);
    if (read.id != noId)
        return fmt::format("{} (id {})", name, read.id);
    if (read.onDevice() && trace.launch(op).correlation != noId)
        return fmt::format("{} (correlation {})", name, trace.launch(op).correlation);
    return name;
}

Repair makeRepair(const Trace& trace, RepairKind kind, const std::vector<OpIndex>& targets, OpIndex other)
{
    const bool allOnDevice = std::ranges::all_of(targets, [&](OpIndex op) { return op >= trace.deviceBegin; });
    const std::string what =
        targets.size() == 1 ? opLabel(trace, targets[0]) : counted(targets.size(), allOnDevice ? "device op" : "node");
    Repair repair = blank(kind, trace.rank, labelOf(kind, what, other == none ? "" : opLabel(trace, other)));
    repair.targets = placesOf(trace, targets);
    if (other != none)
        repair.other = placeOf(trace, other);
    return repair;
}

Repair makeEdgeRepair(const Trace& trace, RepairKind kind, const std::vector<OpEdge>& edges)
{
    const std::string what = edges.size() != 1
                                 ? counted(edges.size(), "dependency")
                                 : fmt::format("the dependency of {} on {}", opLabel(trace, edges[0].second),
                                               opLabel(trace, edges[0].first));
    Repair repair = blank(kind, trace.rank, labelOf(kind, what));
    for (const auto& [from, to] : edges)
        repair.edges.emplace_back(placeOf(trace, from), placeOf(trace, to));
    return repair;
}

Repair makeSetTime(const Trace& trace, const std::vector<OpIndex>& targets, std::optional<Nanos> start,
                   std::optional<Nanos> duration)
{
    Repair repair = makeRepair(trace, RepairKind::SetTime, targets);
    repair.start = start;
    repair.duration = duration;
    return repair;
}

Repair makeShiftClock(const Trace& trace, Nanos shift)
{
    Repair repair = blank(RepairKind::ShiftClock, trace.rank, "Shift the device clock by " + durationText(shift));
    repair.duration = shift;
    return repair;
}

Repair makeAccept(int rank, const std::string& problem)
{
    Repair repair = blank(RepairKind::Accept, rank, fmt::format("Accept {} as it stands", problem));
    repair.problem = problem;
    return repair;
}

Repair makeTrim(const Trim& trim)
{
    std::string label = "Keep everything";
    if (trim.times)
        label = "Keep a range of " + durationText(trim.times->second - trim.times->first);
    else if (trim.iterations && trim.iterations->first == trim.iterations->second)
        label = fmt::format("Keep iteration {}", trim.iterations->first);
    else if (trim.iterations)
        label = fmt::format("Keep iterations {} to {}", trim.iterations->first, trim.iterations->second);
    if (!trim.annotation.empty())
        label += ", marked by " + shortened(trim.annotation);
    Repair repair = blank(RepairKind::Trim, 0, label);
    repair.trim = trim;
    return repair;
}

Repair makeFillRanks(int worldSize)
{
    Repair repair = blank(RepairKind::FillRanks, 0, fmt::format("Fill the absent ranks of {} with copies", worldSize));
    repair.worldSize = worldSize;
    return repair;
}

} // namespace tracemend
