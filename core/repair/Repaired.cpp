#include "core/repair/Repaired.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

class Applier {
public:
    explicit Applier(Repaired& out) : m_out(out), m_trace(out.trace), m_ops(out.ops) {}

    /// False, with nothing changed, if the repair does not fit this trace.
    bool apply(const Repair& repair)
    {
        const auto targets = findOps(m_trace, repair.targets);
        const OpIndex other = repair.other ? findOp(m_trace, *repair.other) : none;
        if (!targets || (repair.other && other == none))
            return false;
        switch (repair.kind) {
        case RepairKind::Link:
        case RepairKind::Unlink:
        case RepairKind::Reparent:
            return setParent(*targets, repair.kind, other);
        case RepairKind::LinkByNeighbours:
            return linkByNeighbours(*targets);
        case RepairKind::Match:
            return targets->size() == 1 && match(targets->front(), other);
        case RepairKind::SetTime:
            setTime(*targets, repair);
            break;
        case RepairKind::AcceptEstimate:
            for (const OpIndex op : *targets)
                m_ops.edit(op).badTime = false;
            break;
        case RepairKind::ShiftClock:
            shiftClock(repair.duration.value_or(0));
            break;
        case RepairKind::AddDependency:
        case RepairKind::RemoveDependency:
            return editEdges(repair);
        case RepairKind::RemoveDangling:
            removeDangling(*targets);
            break;
        case RepairKind::Drop:
            for (const OpIndex op : *targets)
                m_ops.edit(op).dropped = op != m_trace.process;
            break;
        case RepairKind::KeepTracedProcess:
            dropForeign();
            break;
        case RepairKind::EditComm:
            for (const OpIndex op : *targets)
                editComm(op, repair.comm);
            break;
        case RepairKind::TrimToOverlap:
            m_out.trimmedToOverlap = true;
            break;
        case RepairKind::Accept:
            m_out.accepted.insert(repair.problem);
            break;
        case RepairKind::Trim:
            m_out.trim = repair.trim;
            break;
        case RepairKind::FillRanks:
            break;
        }
        return true;
    }

    /// Where the user dropped the record that counted, a shadowed one takes its place and its children.
    void promoteDuplicates()
    {
        for (const auto& [shadowed, keeper] : m_trace.duplicates) {
            if (m_ops[keeper].dropped && !m_ops[shadowed].dropped && m_promoted.try_emplace(keeper, shadowed).second)
                m_ops.edit(shadowed).shadowed = false;
        }
        for (OpIndex op = 0; op < m_ops.size() && !m_promoted.empty(); ++op) {
            const auto found = m_promoted.find(m_ops[op].parent);
            if (found != m_promoted.end() && found->second < m_trace.eventOnlyBegin)
                m_ops.edit(op).parent = found->second;
        }
    }

private:
    bool allOnDevice(const std::vector<OpIndex>& targets, bool onDevice) const
    {
        return std::ranges::all_of(
            targets, [&](OpIndex op) { return onDevice ? op >= m_trace.deviceBegin : op < m_trace.eventOnlyBegin; });
    }

    bool setParent(const std::vector<OpIndex>& targets, RepairKind kind, OpIndex parent)
    {
        if (!allOnDevice(targets, kind != RepairKind::Reparent) ||
            (kind == RepairKind::Unlink ? parent != none : parent >= m_trace.eventOnlyBegin))
            return false;
        for (const OpIndex target : targets) {
            if (m_ops[target].isRoot())
                continue;
            Op& op = m_ops.edit(target);
            if (m_trace.kind == TraceKind::Et) { // an ET has no edges but those that it stores
                removeEdge({op.parent, target});
                if (parent != none)
                    m_out.added.push_back(
                        {parent, target, op.onDevice() ? EdgeKind::Launch : EdgeKind::Call, EdgeOrigin::ByHand, true});
            }
            op.parent = parent;
            if (op.onDevice()) {
                op.evidence = parent == none ? Evidence::None : Evidence::ByHand;
                op.outside = false;
            } else if (!op.timed() && m_ops[parent].lane != none) {
                op.lane = m_ops[parent].lane;
            }
        }
        return true;
    }

    bool linkByNeighbours(const std::vector<OpIndex>& targets)
    {
        if (!allOnDevice(targets, true))
            return false;
        std::map<LaneIndex, std::vector<std::pair<Nanos, OpIndex>>> launchers;
        for (const OpIndex op : targets)
            launchers[m_ops[op].lane];
        for (OpIndex index = m_trace.deviceBegin; index < m_ops.size(); ++index) {
            const Op& op = m_ops[index];
            if (const auto stream = launchers.find(op.lane);
                stream != launchers.end() && op.parent != none && op.timed())
                stream->second.emplace_back(op.start, op.parent);
        }
        for (auto& stream : launchers)
            std::ranges::stable_sort(stream.second, {}, &std::pair<Nanos, OpIndex>::first);
        for (const OpIndex target : targets) {
            const auto& stream = launchers[m_ops[target].lane];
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

    bool match(OpIndex target, OpIndex eventOnly)
    {
        if (target >= m_trace.eventOnlyBegin || eventOnly == none || m_ops[eventOnly].kind != OpKind::EventOnly ||
            m_ops[target].isRoot())
            return false;
        const Op event = m_ops[eventOnly];
        m_ops.edit(eventOnly).shadowed = true;
        Op& op = m_ops.edit(target);
        op.start = event.start;
        op.duration = event.duration;
        op.event = event.event;
        op.lane = event.lane;
        op.evidence = Evidence::ByHand;
        op.outside = op.enclosing = false;
        // What the event launched had gone to the operator around it.
        for (OpIndex work = m_trace.deviceBegin; work < m_ops.size(); ++work) {
            const Index call = m_trace.launch(work).call;
            const OpIndex launcher = m_ops[work].parent;
            if (call == none || (launcher != none && launcher != event.parent && !m_ops[launcher].isRoot()))
                continue;
            if (const Call& made = m_trace.calls[call];
                made.lane == event.lane && made.start >= event.start && made.end() <= event.end()) {
                m_ops.edit(work).parent = target;
                m_ops.edit(work).evidence = Evidence::Correlation;
                m_ops.edit(work).outside = false;
            }
        }
        return true;
    }

    void setTime(const std::vector<OpIndex>& targets, const Repair& repair)
    {
        Nanos earliest = maxTime;
        for (const OpIndex op : targets)
            earliest = m_ops[op].timed() ? std::min(earliest, m_ops[op].start) : earliest;
        for (const OpIndex target : targets) {
            if (m_ops[target].isRoot())
                continue;
            Op& op = m_ops.edit(target);
            if (repair.start)
                op.start = std::max<Nanos>(1, addTime(*repair.start, op.timed() ? op.start - earliest : 0));
            op.duration = repair.duration.value_or(op.duration);
            op.edited = true;
            op.badTime = op.badTime && !op.timed();
            op.estimated = false;
        }
    }

    void shiftClock(Nanos shift)
    {
        for (OpIndex index = m_trace.deviceBegin; index < m_ops.size(); ++index) {
            if (m_ops[index].timed()) {
                Op& op = m_ops.edit(index);
                op.start = std::max<Nanos>(1, addTime(op.start, shift));
                op.edited = true;
            }
        }
    }

    void removeEdge(OpEdge edge)
    {
        std::erase_if(m_out.added, [edge](const Dependency& added) { return OpEdge(added.from, added.to) == edge; });
        m_out.removed.insert(edge);
    }

    bool editEdges(const Repair& repair)
    {
        std::vector<OpEdge> edges;
        for (const auto& [from, to] : repair.edges) {
            edges.emplace_back(findOp(m_trace, from), findOp(m_trace, to));
            if (edges.back().first == none || edges.back().second == none)
                return false;
        }
        for (const OpEdge& edge : edges) {
            if (repair.kind == RepairKind::RemoveDependency)
                removeEdge(edge);
            else
                m_out.added.push_back({edge.first, edge.second, EdgeKind::Data, EdgeOrigin::ByHand});
        }
        return true;
    }

    void removeDangling(std::vector<OpIndex> targets)
    {
        std::ranges::sort(targets);
        std::erase_if(m_out.dangling,
                      [&](const DanglingDependency& edge) { return std::ranges::binary_search(targets, edge.op); });
    }

    void dropForeign()
    {
        for (OpIndex op = 0; op < m_trace.madeBegin; ++op) {
            if (m_ops[op].foreign)
                m_ops.edit(op).dropped = true;
        }
    }

    void editComm(OpIndex op, const CommEdit& edit)
    {
        std::vector<Comm>& comms = m_out.comms;
        auto first = std::ranges::lower_bound(comms, op, {}, &Comm::op);
        if (first == comms.end() || first->op != op) {
            first = comms.emplace(first);
            first->op = op;
        }
        const auto last = std::ranges::upper_bound(comms, op, {}, &Comm::op);
        m_ops.edit(op).edited = true;
        if (edit.type == CommType::Unknown) {
            comms.erase(first, last);
            return;
        }
        // Of a batch, the parts that are incomplete are the ones meant.
        const bool anyIncomplete = std::any_of(first, last, [](const Comm& comm) { return !comm.unknowns().empty(); });
        for (auto comm = first; comm != last; ++comm) {
            if (anyIncomplete && comm->unknowns().empty())
                continue;
            comm->type = edit.type.value_or(comm->type);
            comm->bytes = edit.bytes.value_or(comm->bytes);
            comm->group = edit.group.value_or(comm->group);
            comm->peer = edit.peer.value_or(comm->peer);
            comm->typeFromName = comm->typeFromName && !edit.type;
            comm->edited = true;
            comm->source = "edited";
        }
    }

    Repaired& m_out;
    const Trace& m_trace;
    Column<Op>& m_ops;
    std::unordered_map<OpIndex, OpIndex> m_promoted;
};

} // namespace

Repaired applyRepairs(const Trace& trace, const Repairs& repairs)
{
    Repaired repaired{trace, trace.ops, trace.comms, trace.dangling};
    Applier applier(repaired);
    for (const Repair& repair : repairs) {
        if (!applier.apply(repair))
            repaired.skipped.push_back(printable(repair.label));
    }
    applier.promoteDuplicates();
    return repaired;
}

} // namespace tracemend
