#include "core/export/CutTrace.h"

#include "core/base/SortedRows.h"
#include "core/diagnose/Caveats.h"
#include "core/graph/builder/BuildInput.h"

namespace tracemend {
namespace {

class Cutter {
public:
    Cutter(const Model& model, const WrittenRecords& written)
        : m_model(model), m_trace(*model.trace), m_ops(model.state.ops), m_schedule(*model.schedule),
          m_written(written), m_newOp(m_ops.size(), none), m_newCall(m_trace.calls.size(), none)
    {
    }

    std::unique_ptr<Trace> run()
    {
        findStandIns();
        keepWaits();
        addHostOps();
        addDeviceOps();
        addCalls();
        renumberOps();
        addCommunication();
        addRepairs();
        return std::move(m_cut);
    }

private:
    static RecordRef find(const WrittenRecords::List& list, RecordRef old)
    {
        const auto found = rowsWith(list, old.offset(), &WrittenRecords::List::value_type::first);
        return !old || found.empty() ? RecordRef() : found.front().second;
    }

    bool isWritten(OpIndex op) const { return !m_ops[op].shadowed && find(m_written.events, m_ops[op].event); }

    /// An op that is left out is stood for by the last kept op ahead of it in its stream. With none, it stays as
    /// context if it can have held up the kept ops: so does the op just ahead of them.
    void findStandIns()
    {
        const Nanos begin = m_model.graph.begin;
        for (const TrackIndex stream : m_schedule.streams) {
            OpIndex lastKept = none;
            for (const DeviceSchedule::Slot& slot : m_schedule.byTrack[stream]) {
                const DeviceSchedule::Slot* ahead = m_schedule.previous(&slot, stream);
                if (m_model.scope.kept(slot.op) && lastKept == none && ahead)
                    m_earlier.insert(ahead->op);
                if (m_model.scope.kept(slot.op))
                    lastKept = slot.op;
                m_standIns[slot.op - m_trace.deviceBegin] =
                    lastKept == none && slot.launched < begin ? slot.op : lastKept;
            }
            if (const auto* last = m_schedule.lastLaunched(stream, begin); last && last->end > begin)
                m_earlier.insert(last->op);
        }
    }

    /// `none` if a wait for the op has no effect.
    OpIndex keepAwaited(OpIndex op)
    {
        const OpIndex standIn = m_standIns[op - m_trace.deviceBegin];
        if (standIn != none)
            m_earlier.insert(standIn);
        return standIn;
    }

    /// They keep the old numbers of their ops for now.
    void keepWaits()
    {
        const Waits& all = *m_model.waits;
        Waits& kept = m_state.waits;
        for (Dependency wait : all.ofDeviceOps) {
            wait.from = m_model.scope.kept(wait.to) ? keepAwaited(wait.from) : none;
            kept.ofDeviceOps.push_back(wait);
        }
        kept.ofOperators = all.ofOperators;
        kept.earlierEnds = all.earlierEnds;

        Nanos end = noTime;
        m_model.graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge>) {
            if (node.role == NodeRole::Op && node.start != noTime)
                end = std::max(end, m_model.recorded().ops[node.op].end());
        });
        for (const std::vector<HostWait>& waits : all.ofThreads) {
            std::vector<HostWait>& ofThread = kept.ofThreads.emplace_back();
            for (HostWait wait : waits) {
                if (wait.end < m_model.graph.begin || wait.begin > end)
                    continue;
                for (OpIndex& op : wait.awaited)
                    op = keepAwaited(op);
                std::erase(wait.awaited, none);
                ofThread.push_back(std::move(wait));
            }
        }
    }

    void add(OpIndex index)
    {
        Op op = m_ops[index];
        op.record = find(m_written.records, op.record);
        op.event = find(m_written.events, op.event);
        op.name = m_cut->names.intern(m_trace.names[op.name]);
        op.context = op.onDevice() ? !op.event : m_model.scope.statuses[index] == ExportStatus::Clipped;
        if (op.context && op.onDevice())
            op.parent = none;
        m_newOp[index] = m_cut->ops.append(op);
    }

    /// Each part of the table keeps its meaning: an op with no record in the new files counts as made.
    void addHostOps()
    {
        const auto hasRecord = [this](OpIndex op) {
            return op < m_trace.madeBegin && (m_trace.hostFile ? find(m_written.records, m_ops[op].record)
                                                               : find(m_written.events, m_ops[op].event));
        };
        for (const bool withRecord : {true, false}) {
            m_cut->madeBegin = m_cut->ops.size();
            for (OpIndex op{0}; op < m_trace.eventOnlyBegin; ++op) {
                if ((m_model.scope.kept(op) || m_droppedLaunchers.contains(op)) && hasRecord(op) == withRecord)
                    add(op);
            }
        }
        m_cut->eventOnlyBegin = m_cut->ops.size();
        for (OpIndex op = m_trace.eventOnlyBegin; op < m_trace.deviceBegin; ++op) {
            if (isWritten(op))
                add(op);
        }
        for (const OpIndex op : m_trace.byId) {
            if (m_newOp[op] != none)
                m_cut->byId.push_back(m_newOp[op]);
        }
    }

    void addDeviceOps()
    {
        m_cut->deviceBegin = m_cut->ops.size();
        for (const OpIndex op : m_earlier) {
            if (isWritten(op))
                continue;
            add(op);
            m_cut->launches.push_back({m_trace.launch(op).correlation, none, UnlinkCause::BeforeRecording});
        }
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op) {
            if (!isWritten(op))
                continue;
            add(op);
            m_cut->launches.push_back(m_trace.launch(op));
        }
    }

    /// The call of a kernel that was linked anew is in no file, and still tells when it was launched.
    void addCalls()
    {
        std::vector<bool> launches(m_trace.calls.size());
        for (const Launch& launch : m_cut->launches) {
            if (launch.call != none)
                launches[launch.call] = true;
        }
        for (CallIndex index{0}; index < m_trace.calls.size(); ++index) {
            Call call = m_trace.calls[index];
            call.event = find(m_written.events, call.event);
            if (!call.event && !launches[index])
                continue;
            call.name = m_cut->names.intern(m_trace.names[call.name]);
            call.op = nearestKept(call.op);
            m_newCall[index] = m_cut->calls.append(call);
        }
        for (Launch& launch : m_cut->launches)
            launch.call = launch.call == none ? none : m_newCall[launch.call];
        for (Sync sync : m_trace.syncs) {
            sync.call = m_newCall[sync.call];
            if (sync.call != none)
                m_cut->syncs.push_back(sync);
        }
    }

    OpIndex newOp(OpIndex old) const { return old == none ? none : m_newOp[old]; }

    /// The new number of an op, or of the nearest one around it that has one.
    OpIndex nearestKept(OpIndex old) const
    {
        for (int level = 0; old != none && m_newOp[old] == none && level < parentReach; ++level)
            old = m_ops[old].parent;
        return newOp(old);
    }

    /// Gives the ops of each row their new numbers, and drops the rows in which one has none.
    template <typename Row, typename... Members>
    void renumber(std::vector<Row>& rows, Members... members) const
    {
        for (Row& row : rows)
            ((row.*members = newOp(row.*members)), ...);
        std::erase_if(rows, [&](const Row& row) { return ((row.*members == none) || ...); });
    }

    void renumberOps()
    {
        for (OpIndex op{0}; op < m_cut->ops.size(); ++op)
            m_cut->ops.edit(op).parent = nearestKept(m_cut->ops[op].parent);
        m_cut->process = newOp(m_trace.process);
        m_cut->tracks = m_trace.tracks;
        for (Track& track : m_cut->tracks)
            track.root = newOp(track.root);
        m_cut->baseTime = m_trace.baseTime;
        m_cut->traits = m_trace.traits;

        Waits& waits = m_state.waits;
        for (std::vector<Dependency>* list : {&waits.ofDeviceOps, &waits.ofOperators}) {
            renumber(*list, &Dependency::from, &Dependency::to);
            std::ranges::stable_sort(*list, {}, &Dependency::to);
        }
        renumber(waits.earlierEnds, &std::pair<OpIndex, Nanos>::first);
        std::ranges::sort(waits.earlierEnds);
        for (std::vector<HostWait>& ofThread : waits.ofThreads) {
            for (HostWait& wait : ofThread)
                std::ranges::transform(wait.awaited, wait.awaited.begin(), [this](OpIndex op) { return newOp(op); });
        }
    }

    void addCommunication()
    {
        Trace& cut = *m_cut;
        cut.worldSize = m_trace.worldSize;
        cut.groups = m_trace.groups;
        cut.groupDescriptions = m_trace.groupDescriptions;
        cut.comms = m_model.state.comms;
        renumber(cut.comms, &Comm::op);
        std::erase_if(cut.comms,
                      [&](const Comm& comm) { return cut.ops[comm.op].context && comm.op >= cut.deviceBegin; });
        for (Comm& comm : cut.comms)
            comm.call = newOp(comm.call);
        std::ranges::stable_sort(cut.comms, {}, &Comm::op);
        cut.commOmissions = m_trace.commOmissions;
        std::erase_if(cut.commOmissions, [this](const auto& omission) {
            return !m_model.scope.kept(omission.first) || !m_model.state.commsOf(omission.first).empty();
        });
        renumber(cut.commOmissions, &std::pair<OpIndex, CommOmission>::first);
        cut.awaited = m_trace.awaited;
        renumber(cut.awaited, &OpEdge::first, &OpEdge::second);
        cut.tensorFlows = m_trace.tensorFlows;
        renumber(cut.tensorFlows, &OpEdge::first, &OpEdge::second);
    }

    void addRepairs()
    {
        const Repaired& state = m_model.state;
        for (const auto& [op, change] : state.overridden) {
            if (m_newOp[op] != none)
                m_state.overridden[m_newOp[op]] = change;
        }
        m_state.hostFactor = state.hostFactor;
        m_state.added = state.added;
        renumber(m_state.added, &Dependency::from, &Dependency::to);
        std::vector removed(state.removed.begin(), state.removed.end());
        renumber(removed, &OpEdge::first, &OpEdge::second);
        m_state.removed.insert(removed.begin(), removed.end());
        for (const action::Accept& accept : state.accepted)
            m_state.accepted.emplace_back(accept.problem, accept.only);
        // A chosen annotation must match, and the trim may have kept none of it.
        const auto isMark = [&](const Iteration& iteration) {
            return newOp(iteration.mark) != none && m_model.scope.statuses[iteration.mark] != ExportStatus::Clipped;
        };
        if (std::ranges::any_of(m_model.iterations->list, isMark))
            m_state.annotation = state.trim.annotation;
        m_state.usesDevice = m_trace.usesDevice();
        if (!state.trim.times && !m_model.steps.empty())
            m_state.begin = m_model.steps[state.trim.iterations ? state.trim.iterations->first : 0].begin;
        // The launchers are in the tables, and so are counted again.
        const Index dropped = findCaveats(m_model).droppedOps;
        m_state.droppedOps = dropped - std::min(dropped, static_cast<Index>(m_droppedLaunchers.size()));
    }

    const Model& m_model;
    const Trace& m_trace;
    const OpRows& m_ops;
    const DeviceSchedule& m_schedule;
    const WrittenRecords& m_written;
    const std::set<OpIndex> m_droppedLaunchers = findDroppedLaunchers(m_model);
    ByOp<OpIndex> m_newOp;
    IndexedVector<CallIndex, CallIndex> m_newCall;
    std::vector<OpIndex> m_standIns = std::vector<OpIndex>(m_trace.launches.size(), none); ///< By device op.
    std::set<OpIndex> m_earlier; ///< The device ops that are needed, kept or not.
    std::unique_ptr<Trace> m_cut = std::make_unique<Trace>();
    TrimState& m_state = m_cut->trimState.emplace();
};

} // namespace

std::set<OpIndex> findDroppedLaunchers(const Model& model)
{
    const OpRows& ops = model.state.ops;
    std::set<OpIndex> launchers;
    for (OpIndex op = model.trace->deviceBegin; op < ops.size(); ++op) {
        if (const OpIndex launcher = ops[op].parent; model.scope.kept(op) && launcher != none && ops[launcher].dropped)
            launchers.insert(launcher);
    }
    return launchers;
}

std::unique_ptr<Trace> cutTrace(const Model& model, const WrittenRecords& written)
{
    return Cutter(model, written).run();
}

} // namespace tracemend
