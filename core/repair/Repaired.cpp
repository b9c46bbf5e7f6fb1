#include "core/repair/Repaired.h"

#include "core/repair/CommEdits.h"
#include "core/repair/Scaling.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

class Applier {
public:
    explicit Applier(Repaired& out) : m_out(out), m_trace(out.trace), m_ops(out.ops) {}

    // Each returns false, with nothing changed, if the repair does not fit this trace.

    bool operator()(const action::Link& link)
    {
        const auto targets = deviceOps(link.targets);
        const OpIndex launcher = findOp(m_trace, link.launcher);
        return targets && !isCutApart(link.targets, launcher) &&
               (targets->empty() || (isHostOp(launcher) && setParent(*targets, launcher)));
    }

    bool operator()(const action::Unlink& unlink)
    {
        return forEachTarget(unlink.targets, [this](OpIndex op) {
            if (op >= m_trace.deviceBegin)
                setParent({op}, none);
            else if (m_trace.canBeMatched(m_ops[op]))
                unmatch(op);
        });
    }

    bool operator()(const action::Reparent& reparent)
    {
        const auto targets = hostOps(reparent.targets);
        const OpIndex parent = findOp(m_trace, reparent.parent);
        return targets && !isCutApart(reparent.targets, parent) &&
               (targets->empty() || (isHostOp(parent) && setParent(*targets, parent)));
    }

    bool operator()(const action::LinkByNeighbours& link)
    {
        const auto targets = deviceOps(link.targets);
        return targets && linkByNeighbours(*targets);
    }

    bool operator()(const action::Match& wanted)
    {
        const auto targets = hostOps(wanted.targets);
        const OpIndex event = findOp(m_trace, wanted.event);
        return targets && !isCutApart(wanted.targets, event) &&
               (targets->empty() || (targets->size() == 1 && match(targets->front(), event)));
    }

    bool operator()(const action::SetTime& time)
    {
        const auto targets = findOps(m_trace, time.targets);
        if (!targets || (time.start && crossesTheCut(*targets, *time.start)))
            return false;
        setTime(*targets, time);
        return true;
    }

    bool operator()(const action::AcceptEstimate& accept)
    {
        return forEachTarget(accept.targets, [this](OpIndex op) { m_ops.edit(op).badTime = false; });
    }

    bool operator()(const action::ShiftClock& clock)
    {
        for (OpIndex index = m_trace.deviceBegin; index < m_ops.size(); ++index) {
            if (m_ops[index].timed()) {
                Op& op = m_ops.edit(index);
                op.start = std::max<Nanos>(1, addTime(op.start, clock.shift));
                op.edited = true;
            }
        }
        return true;
    }

    bool operator()(const action::AddDependency& add)
    {
        return forEachEdge(add.edges, [this](OpEdge edge) {
            m_out.added.push_back({edge.first, edge.second, EdgeKind::Data, EdgeOrigin::ByHand});
        });
    }

    bool operator()(const action::RemoveDependency& remove)
    {
        return forEachEdge(remove.edges, [this](OpEdge edge) { removeEdge(edge); });
    }

    bool operator()(const action::RemoveDangling& remove)
    {
        auto targets = findOps(m_trace, remove.targets);
        if (!targets)
            return false;
        std::ranges::sort(*targets);
        std::erase_if(m_out.dangling,
                      [&](const DanglingDependency& edge) { return std::ranges::binary_search(*targets, edge.op); });
        return true;
    }

    bool operator()(const action::Drop& drop)
    {
        return forEachTarget(drop.targets, [this](OpIndex op) { m_ops.edit(op).dropped = op != m_trace.process; });
    }

    bool operator()(const action::KeepTracedProcess&)
    {
        for (OpIndex op{0}; op < m_trace.madeBegin; ++op) {
            if (m_ops[op].foreign)
                m_ops.edit(op).dropped = true;
        }
        return true;
    }

    bool operator()(const action::EditComm& comm)
    {
        const auto targets = findOps(m_trace, comm.targets);
        if (targets)
            editCommunication(m_out, *targets, comm.edit);
        return targets.has_value();
    }

    bool operator()(const action::MarkComm& mark) { return markCommunication(m_out, mark); }

    bool operator()(const action::Scale& scale) { return applyScale(m_out, scale); }

    bool operator()(const action::TrimToOverlap&)
    {
        m_out.trimmedToOverlap = true;
        return true;
    }

    bool operator()(const action::Accept& accept)
    {
        m_out.accepted.push_back(accept);
        return true;
    }

    bool operator()(const action::SetTrim& set)
    {
        m_out.trim = set.trim;
        if (set.trim.annotation.empty() && m_trace.trimState)
            m_out.trim.annotation = m_trace.trimState->annotation;
        return true;
    }

    bool operator()(const action::FillRanks&) { return true; }
    bool operator()(const action::SetWorldSize&) { return true; }
    bool operator()(const action::Unusable&) { return false; }

    /// Where the user dropped the record that counted, a shadowed one takes its place and its children.
    void promoteDuplicates()
    {
        for (const auto& [shadowed, keeper] : m_trace.duplicates) {
            if (m_ops[keeper].dropped && !m_ops[shadowed].dropped && m_promoted.try_emplace(keeper, shadowed).second)
                m_ops.edit(shadowed).shadowed = false;
        }
        for (OpIndex op{0}; op < m_ops.size() && !m_promoted.empty(); ++op) {
            const auto found = m_promoted.find(m_ops[op].parent);
            if (found != m_promoted.end() && found->second < m_trace.eventOnlyBegin)
                m_ops.edit(op).parent = found->second;
        }
    }

private:
    bool isHostOp(OpIndex op) const { return op < m_trace.eventOnlyBegin; }

    /// Whether a partial reading has the other op of a repair, and may lack some of its targets.
    bool isCutApart(const Targets& targets, OpIndex other) const
    {
        const auto isRead = [this](const OffsetRange& range) {
            return range.lastOffset == range.first.offset && findOp(m_trace, range.first) != none;
        };
        return m_trace.excerpt && other != none && !std::ranges::all_of(targets, isRead);
    }

    /// Whether a new start moves ops out of the part that was read, or into it.
    bool crossesTheCut(const std::vector<OpIndex>& readTargets, Nanos start) const
    {
        if (!m_trace.excerpt)
            return false;
        const std::vector<Excerpt::Mark>& marks = m_trace.excerpt->marks;
        bool anyBefore = m_trace.excerpt->first <= 1;
        bool anyAfter = m_trace.excerpt->last + 2 >= marks.size();
        for (OpIndex index{0}; index < m_trace.ops.size(); ++index) {
            const Op& op = m_trace.ops[index];
            anyBefore = anyBefore || (op.timed() && op.start <= start);
            anyAfter = anyAfter || (op.timed() && op.end() >= start);
        }
        const bool landsInside = anyBefore && anyAfter;
        return readTargets.empty() == landsInside;
    }

    /// Nothing unless all the targets are there, and on the host.
    std::optional<std::vector<OpIndex>> hostOps(const Targets& targets) const
    {
        auto ops = findOps(m_trace, targets);
        return ops && std::ranges::all_of(*ops, [this](OpIndex op) { return isHostOp(op); }) ? ops : std::nullopt;
    }

    std::optional<std::vector<OpIndex>> deviceOps(const Targets& targets) const
    {
        auto ops = findOps(m_trace, targets);
        const auto onDevice = [this](OpIndex op) { return op >= m_trace.deviceBegin; };
        return ops && std::ranges::all_of(*ops, onDevice) ? ops : std::nullopt;
    }

    template <typename Edit>
    bool forEachTarget(const Targets& targets, Edit edit)
    {
        const auto ops = findOps(m_trace, targets);
        if (ops)
            std::ranges::for_each(*ops, edit);
        return ops.has_value();
    }

    template <typename Edit>
    bool forEachEdge(const OffsetEdges& places, Edit edit)
    {
        std::vector<OpEdge> edges;
        for (const auto& [from, to] : places) {
            edges.emplace_back(findOp(m_trace, from), findOp(m_trace, to));
            if (edges.back().first != none && edges.back().second != none)
                continue;
            if (!m_trace.excerpt)
                return false;
            edges.pop_back();
        }
        std::ranges::for_each(edges, edit);
        return true;
    }

    bool setParent(const std::vector<OpIndex>& targets, OpIndex parent)
    {
        for (const OpIndex target : targets) {
            if (m_ops[target].isRoot())
                continue;
            Op& op = m_ops.edit(target);
            if (m_trace.graph) { // no rule will make this edge
                removeEdge({op.parent, target});
                if (parent != none)
                    m_out.added.push_back(
                        {parent, target, op.onDevice() ? EdgeKind::Launch : EdgeKind::Call, EdgeOrigin::ByHand, true});
            }
            op.parent = parent;
            op.reparented = !op.onDevice();
            if (op.onDevice()) {
                op.evidence = parent == none ? Evidence::None : Evidence::ByHand;
                op.outside = false;
            } else if (!op.timed() && m_ops[parent].track != none) {
                op.track = m_ops[parent].track;
            }
        }
        return true;
    }

    bool linkByNeighbours(const std::vector<OpIndex>& targets)
    {
        std::map<TrackIndex, std::vector<std::pair<Nanos, OpIndex>>> launchers;
        for (const OpIndex op : targets)
            launchers[m_ops[op].track];
        for (OpIndex index = m_trace.deviceBegin; index < m_ops.size(); ++index) {
            const Op& op = m_ops[index];
            if (const auto stream = launchers.find(op.track);
                stream != launchers.end() && op.parent != none && op.timed())
                stream->second.emplace_back(op.start, op.parent);
        }
        for (auto& stream : launchers)
            std::ranges::stable_sort(stream.second, {}, &std::pair<Nanos, OpIndex>::first);
        for (const OpIndex target : targets) {
            const auto& stream = launchers[m_ops[target].track];
            if (stream.empty() || m_ops[target].parent != none)
                continue;
            const auto next =
                std::ranges::upper_bound(stream, m_ops[target].start, {}, &std::pair<Nanos, OpIndex>::first);
            Op& op = m_ops.edit(target);
            op.parent = (next == stream.begin() ? next : std::prev(next))->second;
            op.evidence = Evidence::Neighbours;
        }
        return true;
    }

    /// Takes its event from an operator, which then has no time. The event is free for another.
    void unmatch(OpIndex target)
    {
        const RecordRef event = m_ops[target].event;
        for (OpIndex other = m_trace.eventOnlyBegin; event && other < m_trace.deviceBegin; ++other) {
            if (m_ops[other].event == event)
                m_ops.edit(other).shadowed = false;
        }
        m_out.overridden.erase(target);
        Op& op = m_ops.edit(target);
        op.start = noTime;
        op.duration = 0;
        op.event = {};
        op.evidence = Evidence::None;
        op.badTime = op.estimated = op.edited = false;
    }

    /// `holder` is an event with no record, or the operator that the event was first matched with.
    bool match(OpIndex target, OpIndex holder)
    {
        if (holder == none || !m_trace.holdsEvent(holder) || m_ops[target].isRoot())
            return false;
        const bool isEventOnly = holder >= m_trace.eventOnlyBegin;
        const Op event = isEventOnly ? m_ops[holder] : m_trace.ops[holder];
        OpIndex owner = holder;
        for (OpIndex other{0}; other < m_trace.madeBegin; ++other)
            owner = m_ops[other].event == event.event ? other : owner;
        if (owner < m_trace.madeBegin && m_ops[owner].event == event.event)
            unmatch(owner);
        unmatch(target);
        if (isEventOnly)
            m_ops.edit(holder).shadowed = true;
        Op& op = m_ops.edit(target);
        op.start = event.start;
        op.duration = event.duration;
        op.event = event.event;
        op.track = event.track;
        op.evidence = Evidence::ByHand;
        op.outside = op.enclosing = false;
        op.badTime = event.badTime;
        op.estimated = event.estimated;

        // What the event launched had gone to its earlier operator, or to the one around it.
        for (OpIndex work = m_trace.deviceBegin; work < m_ops.size(); ++work) {
            const CallIndex call = m_trace.launch(work).call;
            const OpIndex launcher = m_ops[work].parent;
            const bool isFree =
                launcher == none || launcher == owner || launcher == event.parent || m_ops[launcher].isRoot();
            if (call == none || !isFree)
                continue;
            if (const Call& made = m_trace.calls[call];
                made.track == event.track && made.start >= event.start && made.end() <= event.end()) {
                m_ops.edit(work).parent = target;
                m_ops.edit(work).evidence = Evidence::Correlation;
                m_ops.edit(work).outside = false;
            }
        }
        return true;
    }

    void setTime(const std::vector<OpIndex>& targets, const action::SetTime& time)
    {
        Nanos earliest = maxTime;
        for (const OpIndex op : targets)
            earliest = m_ops[op].timed() ? std::min(earliest, m_ops[op].start) : earliest;
        for (const OpIndex target : targets) {
            if (m_ops[target].isRoot())
                continue;
            Op& op = m_ops.edit(target);
            const Nanos start =
                time.start ? std::max<Nanos>(1, addTime(*time.start, op.timed() ? op.start - earliest : 0)) : op.start;
            // A new start, or a time where there was no valid one, says what really happened.
            if (start == op.start && op.timed() && !op.badTime && !op.estimated)
                m_out.overrideOf(target).factor.reset();
            else
                m_out.overridden.erase(target);
            op.start = start;
            op.duration = time.duration.value_or(op.duration);
            op.edited = true;
            op.badTime = op.badTime && !op.timed();
            op.estimated = false;
        }
    }

    void removeEdge(OpEdge edge)
    {
        std::erase_if(m_out.added, [edge](const Dependency& added) { return OpEdge(added.from, added.to) == edge; });
        m_out.removed.insert(edge);
    }

    Repaired& m_out;
    const Trace& m_trace;
    OpRows& m_ops;
    std::unordered_map<OpIndex, OpIndex> m_promoted;
};

/// Starts from the repairs that were made before the traces were trimmed.
void takeOver(const TrimState& trimmed, Repaired& repaired)
{
    repaired.overridden = trimmed.overridden;
    repaired.hostFactor = trimmed.hostFactor;
    repaired.added = trimmed.added;
    repaired.removed = trimmed.removed;
    repaired.trim.annotation = trimmed.annotation;
    for (const auto& [problem, only] : trimmed.accepted)
        repaired.accepted.push_back({problem, only});
}

} // namespace

DurationOverride& Repaired::overrideOf(OpIndex op)
{
    return overridden.try_emplace(op, DurationOverride{ops[op].duration, ops[op].edited, false, 1}).first->second;
}

ByOp<bool> Repaired::communicatingOps() const
{
    ByOp<bool> communicates(ops.size());
    for (const Comm& comm : comms)
        communicates[comm.op] = true;
    return communicates;
}

Repaired withRecordedDurations(const Repaired& state)
{
    Repaired recorded = state;
    for (const auto& [index, change] : state.overridden) {
        Op& op = recorded.ops.edit(index);
        op.duration = change.recorded;
        op.edited = change.wasEdited;
    }
    recorded.overridden.clear();
    return recorded;
}

Repaired applyRepairs(const Trace& trace, const Repairs& repairs, const TransferTimes& transfers)
{
    Repaired repaired{trace, trace.ops, trace.comms, trace.dangling};
    if (trace.trimState)
        takeOver(*trace.trimState, repaired);
    Applier applier(repaired);
    for (const Repair& repair : repairs) {
        if (std::visit(applier, repair.action))
            continue;
        if (repair.selector()) {
            repaired.unmatched.push_back(repair);
            continue;
        }
        const auto* unusable = repair.as<action::Unusable>();
        repaired.skipped.push_back(
            fmt::format("\"{}\": {}", printable(repair.label),
                        unusable ? unusable->fault : "no op of the right kind is at the place that it names"));
    }
    applier.promoteDuplicates();
    scaleOnlyTransfers(repaired, transfers);
    return repaired;
}

} // namespace tracemend
