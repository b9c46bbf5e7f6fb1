#pragma once

#include "core/graph/Iterations.h"
#include "core/graph/rules/DeviceSchedule.h"

#include <array>

namespace tracemend {

/// Whether an op is exported, or why not.
enum class ExportStatus : std::uint8_t {
    Kept,
    Clipped, ///< A scope that reaches beyond the trim: exported as a placeholder.
    Trimmed,
    Outside,
    Unlinked,
    NoRecord,
    Duplicate,
    Dropped,
};

/// The reason's key in the report.
constexpr const char* keyOf(ExportStatus status)
{
    switch (status) {
    case ExportStatus::Kept:
        return "exported";
    case ExportStatus::Clipped:
        return "clipped";
    case ExportStatus::Trimmed:
        return "trimmed";
    case ExportStatus::Outside:
        return "outside_overlap";
    case ExportStatus::Unlinked:
        return "unlinked";
    case ExportStatus::NoRecord:
        return "no_host_record";
    case ExportStatus::Duplicate:
        return "duplicate";
    case ExportStatus::Dropped:
        return "dropped";
    }
    return nullptr;
}

inline constexpr std::size_t exportStatusCount = countValues<ExportStatus>(keyOf);

/// "outside the kept iterations"
const char* describe(ExportStatus status);

/// Each operator and device op read, counted under its status.
struct ExportCounts {
    using Counts = std::array<Index, exportStatusCount>;
    Counts host{};
    Counts device{};

    static Index exported(const Counts& counts);
    bool operator==(const ExportCounts&) const = default;
};

/// What goes into the graph.
struct Scope {
    ByOp<ExportStatus> statuses;
    std::vector<Index> deviceIterations;
    ExportCounts counts;

    bool kept(OpIndex op) const { return statuses[op] <= ExportStatus::Clipped; }
    bool operator==(const Scope&) const = default;
};

/// Whether an op is one of the trace's operators, rather than a root or a stand-in.
inline bool isOperator(const Op& op)
{
    return op.kind == OpKind::Operator || op.kind == OpKind::GroupInit;
}

/// Decides each op's status under a trim. O(n). Throws Failure if the trim names an iteration that there is not.
Scope findScope(const Repaired& state, const Trim& trim, const Iterations& iterations, const DeviceSchedule& schedule);

} // namespace tracemend
