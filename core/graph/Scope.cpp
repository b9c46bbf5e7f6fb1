#include "core/graph/Scope.h"

#include <fmt/format.h>

#include <numeric>

namespace tracemend {
namespace {

Books::Counts count(std::span<const Fate> fates)
{
    Books::Counts counts{};
    for (auto run = fates.begin(), end = run; run != fates.end(); run = end) { // fates come in long runs
        end = std::find_if(run, fates.end(), [fate = *run](Fate other) { return other != fate; });
        counts[static_cast<std::size_t>(*run)] += static_cast<Index>(end - run);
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
        m_scope.fates.resize(m_ops.size());
        std::vector<OpIndex> uncounted;
        for (OpIndex op = 0; op < m_trace.deviceBegin; ++op) {
            m_scope.fates[op] = untrimmedFate(m_ops[op]);
            if (!isOperator(m_ops[op]))
                uncounted.push_back(op);
        }
        if (!m_trim.keepsAll())
            trimHostOps();
        placeDeviceOps();
        if (!m_trim.keepsAll())
            keepScopes();
        const std::span<const Fate> fates = m_scope.fates;
        m_scope.books = {count(fates.first(m_trace.deviceBegin)), count(fates.subspan(m_trace.deviceBegin))};
        for (const OpIndex op : uncounted)
            --m_scope.books.host[static_cast<std::size_t>(fates[op])];
        return std::move(m_scope);
    }

    Scope update(const Column<Op>& earlierOps, const Scope& earlier)
    {
        m_scope.fates = earlier.fates;
        Books::Counts host = earlier.books.host;
        m_ops.forEachDifference(earlierOps, [&](OpIndex op) {
            m_scope.fates[op] = untrimmedFate(m_ops[op]);
            host[static_cast<std::size_t>(earlier.fates[op])] -= isOperator(earlierOps[op]) ? 1 : 0;
            host[static_cast<std::size_t>(m_scope.fates[op])] += isOperator(m_ops[op]) ? 1 : 0;
        });
        placeDeviceOps();
        m_scope.books = {host, count(std::span(m_scope.fates).subspan(m_trace.deviceBegin))};
        return std::move(m_scope);
    }

private:
    Fate untrimmedFate(const Op& op) const
    {
        if (op.dropped || op.shadowed)
            return op.dropped ? Fate::Dropped : Fate::Duplicate;
        if (op.outside || op.kind == OpKind::EventOnly)
            return op.outside ? Fate::Outside : Fate::NoRecord;
        return op.onDevice() && op.parent == none && m_trace.kind != TraceKind::Et ? Fate::Unlinked : Fate::Kept;
    }

    bool inTrim(Index iteration, Nanos time) const
    {
        if (m_trim.times)
            return time >= m_trim.times->first && time < m_trim.times->second;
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
            if (m_scope.fates[index] == Fate::Kept && !always &&
                (op.isRoot() || !inTrim(m_iterations.ofHostOp[index], clock)))
                m_scope.fates[index] = Fate::Trimmed;
        }
    }

    /// In an ET, a device node lies behind the host node that launched it.
    OpIndex hostOpBefore(const Op& op) const
    {
        const auto after =
            std::ranges::upper_bound(m_trace.byId, op.id, {}, [this](OpIndex other) { return m_ops[other].id; });
        return after == m_trace.byId.begin() ? none : *std::prev(after);
    }

    void placeDeviceOps()
    {
        m_scope.deviceIterations.assign(m_trace.launches.size(), none);
        for (OpIndex index = m_trace.deviceBegin; index < m_ops.size(); ++index) {
            m_ops.prefetch(m_ops[std::min<OpIndex>(index + lookAhead, m_ops.size() - 1)].parent);
            const Op& op = m_ops[index];
            Fate& fate = m_scope.fates[index] = untrimmedFate(op);
            const OpIndex launcher = op.parent == none && m_trace.kind == TraceKind::Et ? hostOpBefore(op) : op.parent;
            Index& iteration = m_scope.deviceIterations[index - m_trace.deviceBegin];
            Nanos time = op.start;
            if (launcher == none || op.shadowed) {
                iteration = op.outside ? none : m_iterations.at(time);
            } else if (const Op& by = m_ops[launcher];
                       by.isRoot() || (by.annotation && by.timed() && m_trace.kind != TraceKind::Et)) {
                iteration = m_iterations.at(time = m_schedule.slot(index)->launched);
            } else {
                iteration = m_iterations.ofHostOp[launcher];
                time = by.timed() ? by.start : time;
            }
            if (fate == Fate::Kept && !inTrim(iteration, time))
                fate = Fate::Trimmed;
        }
    }

    /// What is kept keeps its threads and its enclosing scopes. A scope that is cut, at either end, is no longer
    /// what was measured.
    void keepScopes()
    {
        std::vector<Fate>& fates = m_scope.fates;
        for (OpIndex op = 0; op < m_ops.size(); ++op) {
            if (fates[op] != Fate::Kept)
                continue;
            OpIndex up = m_ops[op].kind == OpKind::GroupInit ? m_trace.lanes[m_ops[op].lane].root : m_ops[op].parent;
            for (; up != none && fates[up] == Fate::Trimmed; up = m_ops[up].parent)
                fates[up] = m_ops[up].isRoot() ? Fate::Kept : Fate::Clipped;
        }
        for (OpIndex op = 0; op < m_trace.eventOnlyBegin; ++op) {
            if (fates[op] != Fate::Trimmed)
                continue;
            for (OpIndex up = m_ops[op].parent; up != none && fates[up] == Fate::Kept && !m_ops[up].isRoot();
                 up = m_ops[up].parent)
                fates[up] = Fate::Clipped;
        }
    }

    const Column<Op>& m_ops;
    const Trace& m_trace;
    const Trim& m_trim;
    const Iterations& m_iterations;
    const DeviceSchedule& m_schedule;
    Scope m_scope;
};

constexpr std::pair<const char*, const char*> fateTexts[fateCount] = {
    {"exported", "exported"},
    {"clipped", "exported as a placeholder, since the trim cuts it"},
    {"trimmed", "outside the trim"},
    {"outside_overlap", "recorded by only one trace"},
    {"unlinked", "unlinked"},
    {"no_host_record", "not in the host trace"},
    {"duplicate", "with the id of another record"},
    {"dropped", "dropped by a repair"},
};

} // namespace

const char* describe(Fate fate)
{
    return fateTexts[static_cast<std::size_t>(fate)].second;
}

const char* keyOf(Fate fate)
{
    return fateTexts[static_cast<std::size_t>(fate)].first;
}

Index Books::read(const Counts& counts)
{
    return std::accumulate(counts.begin(), counts.end(), Index{0});
}

Index Books::exported(const Counts& counts)
{
    return counts[static_cast<std::size_t>(Fate::Kept)] + counts[static_cast<std::size_t>(Fate::Clipped)];
}

Scope findScope(const Repaired& state, const Trim& trim, const Iterations& iterations, const DeviceSchedule& schedule)
{
    if (trim.iterations && trim.iterations->second >= iterations.list.size())
        throw Failure(fmt::format("rank {} has {}, counted from 0, so there is no iteration {}", state.trace.rank,
                                  counted(iterations.list.size(), "iteration"), trim.iterations->second));
    return ScopeFinder(state, trim, iterations, schedule).run();
}

Scope updateScope(const Repaired& state, const Iterations& iterations, const DeviceSchedule& schedule,
                  const Repaired& earlierState, const Scope& earlier)
{
    return ScopeFinder(state, {}, iterations, schedule).update(earlierState.ops, earlier);
}

} // namespace tracemend
