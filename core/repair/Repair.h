#pragma once

#include "core/repair/Actions.h"

namespace tracemend {

/// One decision of the user's. A document is its inputs and a list of these.
struct Repair {
    Action action;
    std::string label; ///< For the history.
    int rank = 0;      ///< Unless it is for all ranks.
    bool enabled = true;

    /// The name of its action in the repairs file.
    std::string_view kind() const;
    Reach reach() const;
    bool forAllRanks() const { return reach() != Reach::OneRank; }
    /// If it chooses ops by name, and so fits any capture: how. Else null.
    const Selector* selector() const;
    /// Its action, or null if that is of another type.
    template <typename Wanted>
    const Wanted* as() const
    {
        return std::get_if<Wanted>(&action);
    }
    bool operator==(const Repair&) const;
};

using Repairs = std::vector<Repair>;
using OpEdge = std::pair<OpIndex, OpIndex>;

/// The enabled repairs that bear on one rank.
Repairs repairsOfRank(const Repairs& repairs, int rank);

/// The last action of a type among the enabled repairs, or null.
template <typename Wanted>
const Wanted* lastEnabled(const Repairs& repairs)
{
    const Wanted* last = nullptr;
    for (const Repair& repair : repairs) {
        if (repair.enabled && repair.as<Wanted>())
            last = repair.as<Wanted>();
    }
    return last;
}

/// "aten::mm (id 12)" or "sgemm (correlation 7)"
std::string opLabel(const Trace& trace, OpIndex op);
/// Each fills in the `label` of an action.
std::string labelOf(std::string_view label, const Trace& trace, const std::vector<OpIndex>& targets, OpIndex other);
std::string labelOf(std::string_view label, const Trace& trace, const std::vector<OpEdge>& edges);

/// Each of these makes a repair with its label.
template <typename Made>
Repair makeRepair(const Trace& trace, const std::vector<OpIndex>& targets)
{
    static_assert(sizeof(Made) == sizeof(Targets), "this action needs more than its targets");
    return {Made{offsetRangesOf(trace, targets)}, labelOf(Made::label, trace, targets, none), trace.rank};
}
template <typename Made>
Repair makeRepair(const Trace& trace, const std::vector<OpIndex>& targets, OpIndex other)
{
    return {Made{offsetRangesOf(trace, targets), offsetOf(trace, other)}, labelOf(Made::label, trace, targets, other),
            trace.rank};
}
template <typename Made>
Repair makeEdgeRepair(const Trace& trace, const std::vector<OpEdge>& edges)
{
    Made made;
    for (const auto& [from, to] : edges)
        made.edges.emplace_back(offsetOf(trace, from), offsetOf(trace, to));
    return {std::move(made), labelOf(Made::label, trace, edges), trace.rank};
}
Repair makeSetTime(const Trace& trace, const std::vector<OpIndex>& targets, std::optional<Nanos> start,
                   std::optional<Nanos> duration);
Repair makeEditComm(const Trace& trace, const std::vector<OpIndex>& targets, const CommEdit& edit);
Repair makeMarkComm(const action::MarkComm& mark);
Repair makeScale(const action::Scale& scale);
Repair makeShiftClock(const Trace& trace, Nanos shift);
Repair makeAccept(int rank, const std::string& problem);
Repair makeTrim(const Trim& trim);
Repair makeFillRanks(int worldSize);
Repair makeWorldSize(int worldSize);

} // namespace tracemend
