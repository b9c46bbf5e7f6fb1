#pragma once

#include "core/graph/DeviceSchedule.h"
#include "core/graph/Iterations.h"

#include <array>

namespace tracemend {

/// Whether an op is exported, or why not.
enum class Fate : std::uint8_t {
    Kept,
    Clipped, ///< A scope that reaches beyond the trim: exported as a placeholder.
    Trimmed,
    Outside,
    Unlinked,
    NoRecord,
    Duplicate,
    Dropped,
};
inline constexpr std::size_t fateCount = 8;

/// "outside the kept iterations"
const char* describe(Fate fate);
/// The reason's key in the report.
const char* keyOf(Fate fate);

/// Each operator and device op read, counted under its fate.
struct Books {
    using Counts = std::array<Index, fateCount>;
    Counts host{};
    Counts device{};

    static Index read(const Counts& counts);
    static Index exported(const Counts& counts);
    bool operator==(const Books&) const = default;
};

/// What goes into the graph.
struct Scope {
    std::vector<Fate> fates;
    std::vector<Index> deviceIterations;
    Books books;

    bool kept(OpIndex op) const { return fates[op] <= Fate::Clipped; }
    bool operator==(const Scope&) const = default;
};

/// Whether an op is one of the trace's operators, rather than a root or a stand-in.
inline bool isOperator(const Op& op)
{
    return op.kind == OpKind::Operator || op.kind == OpKind::GroupInit;
}

/// Decides each op's fate under a trim. O(n). Throws Failure if the trim names an iteration that there is not.
Scope findScope(const Repaired& state, const Trim& trim, const Iterations& iterations, const DeviceSchedule& schedule);

/// The scope with no trim, from that of an earlier state with no trim. O(device ops).
Scope updateScope(const Repaired& state, const Iterations& iterations, const DeviceSchedule& schedule,
                  const Repaired& earlierState, const Scope& earlier);

} // namespace tracemend
