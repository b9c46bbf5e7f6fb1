#include "core/repair/Repair.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {

std::string_view Repair::kind() const
{
    return std::visit([](const auto& each) -> std::string_view { return each.kind; }, action);
}

Reach Repair::reach() const
{
    return std::visit([](const auto& each) { return each.reach; }, action);
}

const Selector* Repair::selector() const
{
    return std::visit(
        [](const auto& each) -> const Selector* {
            if constexpr (requires { each.selector; })
                return &each.selector;
            else
                return nullptr;
        },
        action);
}

bool Repair::operator==(const Repair&) const = default;

Repairs repairsOfRank(const Repairs& repairs, int rank)
{
    Repairs result;
    for (const Repair& repair : repairs) {
        const bool bears = repair.forAllRanks() ? repair.reach() == Reach::EachRank : repair.rank == rank;
        if (repair.enabled && bears)
            result.push_back(repair);
    }
    return result;
}

std::string opLabel(const Trace& trace, OpIndex op)
{
    const Op& read = trace.ops[op];
    std::string name = shortened(trace.names[read.name], 44);
    if (read.hostId() != noId)
        return fmt::format("{} (id {})", name, read.id);
    if (read.onDevice() && trace.launch(op).correlation != noId)
        return fmt::format("{} (correlation {})", name, trace.launch(op).correlation);
    return name;
}

std::string labelOf(std::string_view label, const Trace& trace, const std::vector<OpIndex>& targets, OpIndex other)
{
    const bool allOnDevice = std::ranges::all_of(targets, [&](OpIndex op) { return op >= trace.deviceBegin; });
    const std::string what =
        targets.size() == 1 ? opLabel(trace, targets[0]) : counted(targets.size(), allOnDevice ? "device op" : "node");
    return fmt::format(fmt::runtime(label), what, other == none ? "" : opLabel(trace, other));
}

std::string labelOf(std::string_view label, const Trace& trace, const std::vector<OpEdge>& edges)
{
    if (edges.size() != 1)
        return fmt::format(fmt::runtime(label), counted(edges.size(), "dependency"));
    const auto [from, to] = edges[0];
    return fmt::format(fmt::runtime(label),
                       fmt::format("the dependency of {} on {}", opLabel(trace, to), opLabel(trace, from)));
}

Repair makeSetTime(const Trace& trace, const std::vector<OpIndex>& targets, std::optional<Nanos> start,
                   std::optional<Nanos> duration)
{
    return {action::SetTime{offsetRangesOf(trace, targets), start, duration},
            labelOf(action::SetTime::label, trace, targets, none), trace.rank};
}

Repair makeEditComm(const Trace& trace, const std::vector<OpIndex>& targets, const CommEdit& edit)
{
    return {action::EditComm{offsetRangesOf(trace, targets), edit},
            labelOf(action::EditComm::label, trace, targets, none), trace.rank};
}

Repair makeMarkComm(const action::MarkComm& mark)
{
    std::string label = fmt::format("Mark {} as {}", shortened(mark.selector.text()),
                                    mark.type == CommType::Unknown ? "compute" : describe(mark.type));
    if (mark.bytes)
        label += " of " + counted(static_cast<std::uint64_t>(*mark.bytes), "byte");
    if (mark.group)
        label += " in group " + shortened(*mark.group);
    return {mark, label};
}

Repair makeScale(const action::Scale& scale)
{
    return {scale, fmt::format("Scale the time of {} by {}", shortened(scale.selector.text()), scale.factor)};
}

Repair makeShiftClock(const Trace& trace, Nanos shift)
{
    return {action::ShiftClock{shift}, "Shift the device clock by " + durationText(shift), trace.rank};
}

Repair makeAccept(int rank, const std::string& problem)
{
    return {action::Accept{problem}, fmt::format("Accept {} as it stands", problem), rank};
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
    return {action::SetTrim{trim}, label};
}

Repair makeWorldSize(int worldSize)
{
    return {action::SetWorldSize{worldSize}, fmt::format("Export for {} ranks", worldSize)};
}

Repair makeFillRanks(int worldSize)
{
    return {action::FillRanks{worldSize}, fmt::format("Fill the absent ranks of {} with copies", worldSize)};
}

} // namespace tracemend
