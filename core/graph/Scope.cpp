#include "core/graph/Scope.h"

#include "core/base/Assert.h"
#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

ExportCounts::Counts count(std::span<const ExportStatus> statuses)
{
    ExportCounts::Counts counts{};
    // Statuses come in long runs, which are quicker to count than single ops.
    for (auto run = statuses.begin(); run != statuses.end();) {
        const auto end = std::find_if(run, statuses.end(), [&](ExportStatus other) { return other != *run; });
        counts[static_cast<std::size_t>(*run)] += static_cast<Index>(end - run);
        run = end;
    }
    return counts;
}

class ScopeFinder {
public:
    ScopeFinder(const Repaired& state, const Trim& trim, const Iterations& iterations, const DeviceSchedule& schedule)
        : m_ops(state.ops), m_trace(state.trace), m_trim(trim), m_iterations(iterations), m_schedule(schedule)
    {
    }

    Scope run()
    {
        m_scope.statuses.resize(m_ops.size());
        std::vector<OpIndex> uncounted;
        for (OpIndex op{0}; op < m_trace.deviceBegin; ++op) {
            m_scope.statuses[op] = untrimmedStatus(m_ops[op]);
            if (!isOperator(m_ops[op]))
                uncounted.push_back(op);
        }
        if (!m_trim.keepsAll())
            trimHostOps();
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op) {
            if (m_ops[op].context)
                uncounted.push_back(op);
        }
        placeDeviceOps();
        if (!m_trim.keepsAll())
            keepScopes();
        const std::span<const ExportStatus> statuses = m_scope.statuses;
        m_scope.counts = {count(statuses.first(m_trace.deviceBegin)), count(statuses.subspan(m_trace.deviceBegin))};
        for (const OpIndex op : uncounted)
            --(op < m_trace.deviceBegin ? m_scope.counts.host
                                        : m_scope.counts.device)[static_cast<std::size_t>(statuses[op])];
        return std::move(m_scope);
    }

private:
    ExportStatus untrimmedStatus(const Op& op) const
    {
        if (op.dropped)
            return ExportStatus::Dropped;
        if (op.context)
            return op.onDevice() ? ExportStatus::Trimmed : ExportStatus::Clipped;
        if (op.shadowed)
            return ExportStatus::Duplicate;
        if (op.outside)
            return ExportStatus::Outside;
        if (op.kind == OpKind::EventOnly)
            return ExportStatus::NoRecord;
        return m_trace.isUnlinked(op) ? ExportStatus::Unlinked : ExportStatus::Kept;
    }

    bool inTrim(Index iteration, Nanos time) const
    {
        if (m_trim.times && (time < m_trim.times->first || time >= m_trim.times->second))
            return false;
        return !m_trim.iterations ||
               (iteration != none && iteration >= m_trim.iterations->first && iteration <= m_trim.iterations->second);
    }

    void trimHostOps()
    {
        Nanos clock = noTime;
        for (const OpIndex index : m_trace.byId) {
            const Op& op = m_ops[index];
            clock = op.timed() ? op.start : clock;
            const bool always = op.kind == OpKind::Process || op.kind == OpKind::GroupInit;
            if (m_scope.statuses[index] == ExportStatus::Kept && !always &&
                (op.isRoot() || !inTrim(m_iterations.ofHostOp[index], clock)))
                m_scope.statuses[index] = ExportStatus::Trimmed;
        }
    }

    /// Where ids are in the order of launch, a device op follows the host op that launched it.
    OpIndex hostOpBefore(const Op& op) const
    {
        const auto after =
            std::ranges::upper_bound(m_trace.byId, op.id, {}, [this](OpIndex other) { return m_ops[other].id; });
        return after == m_trace.byId.begin() ? none : *std::prev(after);
    }

    /// The iteration that launched a device op, and the time by which a trim keeps it.
    std::pair<Index, Nanos> launchOf(OpIndex index) const
    {
        const Op& op = m_ops[index];
        const bool goesByIds = m_trace.traits.idsInLaunchOrder;
        const OpIndex launcher = op.parent == none && goesByIds ? hostOpBefore(op) : op.parent;
        if (op.shadowed)
            return {op.outside ? none : m_iterations.at(op.start), op.start};
        if (launcher == none) {
            const Launch& launch = m_trace.launch(index);
            const Nanos time = launch.call == none ? op.start : m_trace.calls[launch.call].start;
            const bool isEarlier = launch.cause == UnlinkCause::BeforeRecording && m_trace.traits.expectsLaunchers;
            return {op.outside || op.context || isEarlier ? none : m_iterations.at(time), op.start};
        }

        // A thread or an annotation can span several iterations, so only the time of the launch tells which it was.
        const Op& by = m_ops[launcher];
        if (by.isRoot() || (by.annotation && by.timed() && !goesByIds)) {
            const Nanos launched = m_schedule.slot(index)->launched;
            return {m_iterations.at(launched), launched};
        }
        return {m_iterations.ofHostOp[launcher], by.timed() ? by.start : op.start};
    }

    void placeDeviceOps()
    {
        m_scope.deviceIterations.assign(m_trace.launches.size(), none);
        for (OpIndex index = m_trace.deviceBegin; index < m_ops.size(); ++index) {
            m_ops.prefetch(m_ops[std::min(index + lookAhead, m_ops.size() - 1)].parent);
            const auto [iteration, time] = launchOf(index);
            const ExportStatus status = untrimmedStatus(m_ops[index]);
            const bool trimmed = status == ExportStatus::Kept && !inTrim(iteration, time);
            m_scope.deviceIterations[index - m_trace.deviceBegin] = iteration;
            m_scope.statuses[index] = trimmed ? ExportStatus::Trimmed : status;
        }
    }

    /// What is kept keeps its threads and its enclosing scopes. A scope that is cut, at either end, is no longer
    /// what was measured.
    void keepScopes()
    {
        ByOp<ExportStatus>& statuses = m_scope.statuses;
        for (OpIndex op{0}; op < m_ops.size(); ++op) {
            if (statuses[op] != ExportStatus::Kept)
                continue;
            OpIndex up = m_ops[op].kind == OpKind::GroupInit ? m_trace.tracks[m_ops[op].track].root : m_ops[op].parent;
            for (; up != none && statuses[up] == ExportStatus::Trimmed; up = m_ops[up].parent)
                statuses[up] = m_ops[up].isRoot() ? ExportStatus::Kept : ExportStatus::Clipped;
        }
        for (OpIndex op{0}; op < m_trace.eventOnlyBegin; ++op) {
            if (statuses[op] != ExportStatus::Trimmed)
                continue;
            for (OpIndex up = m_ops[op].parent; up != none && statuses[up] == ExportStatus::Kept && !m_ops[up].isRoot();
                 up = m_ops[up].parent)
                statuses[up] = ExportStatus::Clipped;
        }
    }

    const OpRows& m_ops;
    const Trace& m_trace;
    const Trim& m_trim;
    const Iterations& m_iterations;
    const DeviceSchedule& m_schedule;
    Scope m_scope;
};

} // namespace

const char* describe(ExportStatus status)
{
    switch (status) {
    case ExportStatus::Kept:
        return "exported";
    case ExportStatus::Clipped:
        return "exported as a placeholder, since the trim cuts it";
    case ExportStatus::Trimmed:
        return "outside the trim";
    case ExportStatus::Outside:
        return "recorded by only one trace";
    case ExportStatus::Unlinked:
        return "unlinked";
    case ExportStatus::NoRecord:
        return "not in the host trace";
    case ExportStatus::Duplicate:
        return "with the id of another record";
    case ExportStatus::Dropped:
        return "dropped by a repair";
    }
    TRACEMEND_UNREACHABLE();
}

Index ExportCounts::exported(const Counts& counts)
{
    return counts[static_cast<std::size_t>(ExportStatus::Kept)] +
           counts[static_cast<std::size_t>(ExportStatus::Clipped)];
}

Scope findScope(const Repaired& state, const Trim& trim, const Iterations& iterations, const DeviceSchedule& schedule)
{
    if (trim.iterations && trim.iterations->second >= iterations.list.size())
        throw Failure(fmt::format("rank {} has {}, counted from 0, so there is no iteration {}", state.trace.rank,
                                  counted(iterations.list.size(), "iteration"), trim.iterations->second));
    // The margins of a partial reading are incomplete, so no trim keeps them.
    Trim within = trim;
    if (const std::optional<Excerpt>& read = state.trace.excerpt) {
        const auto [first, last] = trim.iterations.value_or(std::pair(read->first, read->last));
        within.iterations = {std::max(first, read->first), std::min(last, read->last)};
    }
    return ScopeFinder(state, within, iterations, schedule).run();
}

} // namespace tracemend
