#include "core/import/link/DeviceLinks.h"

#include "core/import/link/GraphCapture.h"
#include "core/import/link/HostTree.h"
#include "core/import/link/LeftoverLaunches.h"

#include <map>

namespace tracemend {
namespace {

bool isUsable(std::uint64_t correlation)
{
    return correlation != noId && correlation != 0;
}

class DeviceLinker {
public:
    DeviceLinker(DeviceEvents& device, const EventTree& tree, std::vector<OpIndex> opOf, const Overlap& overlap,
                 Trace& trace, const Progress& progress)
        : m_device(device), m_tree(tree), m_opOf(std::move(opOf)), m_overlap(overlap), m_trace(trace),
          m_progress(progress)
    {
    }

    void run()
    {
        m_trace.findings.unread = m_device.unread;
        m_trace.findings.launchesAreFlows = m_device.launchesAreFlows;
        using Self = DeviceLinker;
        for (const auto step :
             {&Self::recoverFromFlows, &Self::indexCalls, &Self::findLaunches, &Self::doubtSharedLaunches,
              &Self::addThreadRoots, &Self::addEventOnlyOperators, &Self::addCalls, &Self::addDeviceOps,
              &Self::pairLeftovers, &Self::linkByExternalId, &Self::addSyncs}) {
            m_progress.check();
            (this->*step)();
        }
    }

private:
    /// Calls keep their rows when they move into the trace.
    const Event& eventOf(CallIndex call) const { return m_device.calls[call.value()]; }

    void indexCalls()
    {
        m_calls = IdIndex<>::of(
            m_device.calls.size(),
            [this](Index row) {
                const Event& call = m_device.calls[row];
                return isUsable(call.key) && call.start != noTime ? call.key : noId;
            },
            m_progress);
        m_callers = findCallers(m_device, m_tree, m_progress);
    }

    /// A flow gives back the correlation of an event that lost its arguments, and stands in for a call that is gone.
    void recoverFromFlows()
    {
        std::map<std::pair<Nanos, std::string_view>, std::uint64_t> flowAt;
        const auto place = [this](const Event& event) {
            return std::pair(event.start, std::string_view(m_device.tracks[event.track].tid));
        };
        for (Column<Event>* table : {&m_device.calls, &m_device.deviceOps}) {
            for (Index row = 0; row < table->size() && !m_device.flows.empty(); ++row) {
                if ((*table)[row].key != noId)
                    continue;
                for (std::size_t at = flowAt.empty() ? 0 : m_device.flows.size(); at < m_device.flows.size(); ++at)
                    flowAt.try_emplace(place(m_device.flows[at]), m_device.flows[at].key);
                if (const auto found = flowAt.find(place((*table)[row])); found != flowAt.end())
                    table->edit(row).key = found->second;
            }
        }
        m_firstFlowCall = m_device.calls.size();
        if (std::ranges::none_of(m_device.flows, [](const Event& flow) { return flow.phase == 's'; }))
            return;
        const auto known = IdIndex<>::of(
            m_firstFlowCall,
            [this](Index row) { return m_device.calls[row].start == noTime ? noId : m_device.calls[row].key; },
            m_progress);
        for (Event flow : m_device.flows) {
            if (flow.phase == 's' && known.find(flow.key).empty()) {
                flow.name = m_trace.names.intern("[start of flow]");
                flow.duration = 0;
                flow.hasArgs = true;
                m_device.calls.append(flow);
            }
        }
    }

    /// The one call with this correlation. A driver call inside a runtime call may share it; the outer one counts.
    CallIndex callOf(std::uint64_t correlation) const
    {
        const auto rows = m_calls.find(correlation);
        constexpr std::size_t mostNested = 4;
        if (rows.empty() || rows.size() > mostNested)
            return none;
        const Index outer = std::ranges::max(rows, {}, [this](Index row) { return m_device.calls[row].duration; });
        const Event& around = m_device.calls[outer];
        const auto nested = [&](Index row) {
            const Event& call = m_device.calls[row];
            return call.track == around.track && call.start >= around.start && call.end() <= around.end();
        };
        return std::ranges::all_of(rows, nested) ? CallIndex(outer) : none;
    }

    void findLaunches()
    {
        m_trace.launches.resize(m_device.deviceOps.size());
        for (Index row = 0; row < m_device.deviceOps.size(); ++row) {
            Launch& launch = m_trace.launches[row];
            launch.correlation = m_device.deviceOps[row].key;
            launch.call = callOf(launch.correlation);
            if (launch.call == none) {
                launch.cause = !isUsable(launch.correlation)              ? UnlinkCause::NoCorrelation
                               : m_calls.find(launch.correlation).empty() ? UnlinkCause::LaunchLost
                                                                          : UnlinkCause::SharedCorrelation;
            } else if (m_callers[launch.call] == none && m_tree.byTrack[eventOf(launch.call).track].empty()) {
                // Some builds put calls on another thread id than their operators.
                const Event& call = eventOf(launch.call);
                const Index named = eventWithExternalId(call);
                if (named != none && m_device.operators[named].start <= call.start &&
                    call.end() <= m_device.operators[named].end())
                    m_callers[launch.call] = named;
            }
        }
    }

    /// Only a graph launch has several device ops. Where another call has, their External ids say which is its own.
    void doubtSharedLaunches()
    {
        std::vector<bool> confirmed(m_device.calls.size());
        std::vector<Index> doubted;
        for (Index row = 0; row < m_trace.launches.size(); ++row) {
            const CallIndex call = m_trace.launches[row].call;
            const std::uint64_t own = externalIdOf(m_device.deviceOps[row]);
            if (call == none || own == noId || externalIdOf(eventOf(call)) == noId)
                continue;
            if (own == externalIdOf(eventOf(call)))
                confirmed[call] = true;
            else
                doubted.push_back(row);
        }
        for (const Index row : doubted) {
            Launch& launch = m_trace.launches[row];
            if (confirmed[launch.call] && !contains(m_trace.names[eventOf(launch.call).name], "Graph"))
                launch = {launch.correlation, none, UnlinkCause::SharedCorrelation};
        }
    }

    bool anyWithoutLaunch() const { return std::ranges::count(m_trace.launches, CallIndex(none), &Launch::call) > 0; }

    void pairLeftovers()
    {
        markCapturedLaunches(m_trace);
        if (anyWithoutLaunch())
            pairLeftoverLaunches(m_device, m_callIds, m_trace, m_progress);
    }

    Index eventWithExternalId(const Event& event)
    {
        if (externalIdOf(event) == noId)
            return none;
        if (!m_externalIds)
            m_externalIds = IdIndex<>::of(
                m_device.operators.size(), [this](Index row) { return m_device.operators[row].externalId; },
                m_progress);
        const auto rows = m_externalIds->find(event.externalId);
        return rows.size() == 1 ? rows[0] : none;
    }

    /// A launch outside any operator belongs to its thread.
    void addThreadRoots()
    {
        std::uint64_t id = m_trace.byId.empty() ? 0 : m_trace.ops[m_trace.byId.back()].id;
        std::vector<bool> launches(m_trace.tracks.size());
        for (const Launch& launch : m_trace.launches) {
            if (launch.call != none)
                launches[eventOf(launch.call).track] = true;
        }
        for (TrackIndex track{0}; track < launches.size(); ++track) {
            if (launches[track] && m_trace.tracks[track].root == none) {
                Op root = madeRoot(OpKind::Thread, ++id, m_trace.names);
                root.parent = m_trace.process;
                root.track = track;
                m_trace.byId.push_back(m_trace.tracks[track].root = m_trace.ops.append(root));
            }
        }
    }

    /// Afterwards `m_opOf` has, for such an event, the nearest linked operator around it.
    void addEventOnlyOperators()
    {
        m_trace.eventOnlyBegin = m_trace.ops.size();
        m_ownOp.assign(m_opOf.size(), true);
        for (Index row = 0; row < m_opOf.size(); ++row)
            m_ownOp[row] = m_opOf[row] != none;
        for (const std::vector<Index>& track : m_tree.byTrack) {
            for (const Index row : track) {
                if (!m_ownOp[row] && m_tree.parent[row] != none)
                    m_opOf[row] = m_opOf[m_tree.parent[row]];
            }
        }
        for (Index row = 0; row < m_opOf.size(); ++row) {
            if (m_ownOp[row])
                continue;
            Op op = opOfEvent(m_device.operators[row]);
            op.kind = OpKind::EventOnly;
            op.parent = m_opOf[row];
            op.outside = !m_overlap.contains(op.start);
            m_trace.ops.append(op);
        }
    }

    void addCalls()
    {
        const bool needsIds = anyWithoutLaunch();
        for (Index row = 0; row < m_device.calls.size(); m_device.calls.releaseBefore(++row)) {
            m_progress.check();
            const Event& event = m_device.calls[row];
            Call call{event.start, event.duration, event.place, event.key, event.name, event.track};
            call.op = m_callers[row] == none ? none : m_opOf[m_callers[row]];
            if (call.op != none && !m_trace.names.traits(m_trace.ops[call.op].name).gloo &&
                m_tree.byTrack[call.track].empty())
                call.track = m_trace.ops[call.op].track;
            call.outside = (m_callers[row] == none || !m_ownOp[m_callers[row]]) && !m_overlap.contains(call.start);
            if (event.badTime)
                m_trace.findings.badTimeCalls.push_back(event.place);
            if (needsIds)
                m_callIds.push_back(externalIdOf(event));
            m_trace.calls.append(call);
        }
    }

    void addDeviceOps()
    {
        m_trace.deviceBegin = m_trace.ops.size();
        for (Index row = 0; row < m_device.deviceOps.size(); ++row) {
            m_progress.check();
            Op op = opOfEvent(m_device.deviceOps[row]);
            op.kind = OpKind::Device;
            if (const CallIndex index = m_trace.launches[row].call; index != none) {
                Call& call = m_trace.calls.edit(index);
                // A driver call inside it has the same correlation.
                for (const Index same : m_calls.find(call.correlation))
                    m_trace.calls.edit(CallIndex(same)).hasWork = true;
                call.hasWork = true;
                op.outside = call.outside;
                if (!op.outside) {
                    op.parent = call.op != none ? call.op : m_trace.tracks[call.track].root;
                    op.evidence = index >= m_firstFlowCall ? Evidence::Flow : Evidence::Correlation;
                }
            }
            m_trace.ops.append(op);
        }
    }

    /// Goes through each stream in order, since an op's neighbours bound when it can have been launched.
    void linkByExternalId()
    {
        const std::vector<Launch>& launches = m_trace.launches;
        if (!anyWithoutLaunch())
            return;
        std::uint64_t firstCorrelation = noId;
        for (CallIndex call{0}; call < m_trace.calls.size(); ++call) {
            if (isUsable(m_trace.calls[call].correlation))
                firstCorrelation = std::min(firstCorrelation, m_trace.calls[call].correlation);
        }
        std::vector<std::vector<Index>> streams(m_trace.tracks.size());
        for (Index row = 0; row < launches.size(); ++row)
            streams[m_device.deviceOps[row].track].push_back(row);
        for (std::vector<Index>& stream : streams) {
            std::ranges::stable_sort(stream, {}, [this](Index row) { return m_device.deviceOps[row].start; });
            Nanos previousLaunch = noTime;
            bool previousOutside = false;
            for (const Index row : stream) {
                Op& op = m_trace.ops.edit(m_trace.deviceBegin + row);
                if (launches[row].call == none)
                    linkOne(row, previousLaunch, firstCorrelation);
                else if (op.timed())
                    previousLaunch = m_trace.calls[launches[row].call].start;
                if (launches[row].call == none && op.parent == none && op.timed())
                    op.outside =
                        op.outside || (!m_overlap.contains(op.start) && (previousOutside || previousLaunch == noTime));
                else
                    previousOutside = op.outside;
            }
        }
    }

    void linkOne(Index row, Nanos previousLaunch, std::uint64_t firstCorrelation)
    {
        Op& op = m_trace.ops.edit(m_trace.deviceBegin + row);
        Launch& launch = m_trace.launches[row];
        const Index named = eventWithExternalId(m_device.deviceOps[row]);
        if (named != none && op.timed()) {
            const Event& launcher = m_device.operators[named];
            if (launcher.start <= op.start && launcher.end() >= previousLaunch) {
                op.outside = !m_ownOp[named] && !m_overlap.contains(launcher.start);
                op.parent = op.outside ? none : m_opOf[named];
            }
        }
        if (op.parent != none) {
            op.evidence = Evidence::ExternalId;
            launch.cause = UnlinkCause::None;
        } else if (launch.cause == UnlinkCause::LaunchLost && previousLaunch == noTime &&
                   launch.correlation < firstCorrelation) {
            launch.cause = UnlinkCause::BeforeRecording;
        }
    }

    void addSyncs()
    {
        for (const SyncEvent& event : m_device.syncs) {
            const auto calls = m_calls.find(event.correlation);
            const auto records = m_calls.find(event.recordCorrelation);
            if (!calls.empty())
                m_trace.syncs.push_back({CallIndex(calls[0]), event.stream, event.awaitedStream,
                                         records.empty() ? noTime : m_trace.calls[CallIndex(records[0])].start});
        }
        std::ranges::stable_sort(m_trace.syncs, {}, &Sync::call);
    }

    DeviceEvents& m_device;
    const EventTree& m_tree;
    std::vector<OpIndex> m_opOf;
    std::vector<bool> m_ownOp;
    const Overlap& m_overlap;
    Trace& m_trace;
    const Progress& m_progress;
    Index m_firstFlowCall = 0;
    IdIndex<> m_calls;
    std::vector<Index> m_callers;
    std::vector<std::uint64_t> m_callIds; ///< The External id of each call, if any device op lacks its launch.
    std::optional<IdIndex<>> m_externalIds;
};

} // namespace

void linkDeviceOps(DeviceEvents& device, const EventTree& tree, std::vector<OpIndex> opOf, const Overlap& overlap,
                   Trace& trace, const Progress& progress)
{
    DeviceLinker(device, tree, std::move(opOf), overlap, trace, progress).run();
}

} // namespace tracemend
