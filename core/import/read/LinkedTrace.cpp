#include "core/import/read/LinkedTrace.h"

#include "core/base/Json.h"
#include "core/base/Limits.h"
#include "core/import/comm/Communication.h"
#include "core/import/link/Estimates.h"
#include "core/import/link/HostTree.h"
#include "core/import/read/ProcessGroups.h"

namespace tracemend {
namespace {

Comm commOf(const Json& json, OpIndex op)
{
    Comm comm;
    comm.op = op;
    comm.type = commTypeOf(textOf(member(json, "type")));
    comm.bytes = std::clamp<std::int64_t>(integerOf(member(json, "bytes")).value_or(-1), -1, maxCommBytes);
    comm.group = textOf(member(json, "group"));
    comm.peer =
        static_cast<int>(std::clamp<std::int64_t>(integerOf(member(json, "peer")).value_or(-1), -1, limits::ranks));
    comm.tag = static_cast<int>(integerOf(member(json, "tag")).value_or(0));
    comm.source = textOf(member(json, "source"));
    comm.typeFromName = member(json, "type_from_name") == true;
    comm.edited = member(json, "edited") == true;
    comm.uneven = member(json, "uneven") == true;
    comm.blocksCaller = member(json, "blocks_caller") == true;
    comm.lostItsWork = member(json, "lost_its_work") == true;
    comm.inputSplits = textOf(member(json, "in_split_size"));
    comm.outputSplits = textOf(member(json, "out_split_size"));
    comm.peerInGroup = static_cast<int>(
        std::clamp<std::int64_t>(integerOf(member(json, "peer_in_group")).value_or(-1), -1, limits::ranks));
    for (const Json& group : member(json, "candidate_groups"))
        comm.candidateGroups.push_back(textOf(group));
    return comm;
}

class Adopter {
public:
    Adopter(HostRecords records, Trace& trace)
        : m_host(std::move(records)), m_trace(trace), m_own(member(trace.hostFile->report.header(), "tracemend")),
          m_records(m_host.ops.size())
    {
    }

    void run(Progress& progress)
    {
        readTracks();
        m_ids = IdIndex<OpIndex>::of(
            m_records, [this](OpIndex row) { return m_host.ops[row].id; }, progress);
        progress.check();
        buildHostTree(m_host, m_ids, {}, HostLinks(m_records, 0), true, m_trace);
        progress.check();
        if (m_host.linkedByParam)
            std::ranges::stable_sort(m_trace.byId, {}, [this](OpIndex row) { return m_host.keys[row].recordId; });
        followTree();
        placeOnTracks(m_host, {}, m_trace);
        progress.check();
        arrange();
        progress.check();
        adoptDependencies();
        progress.check();
        adoptCalls(progress);
        adoptComms();
        m_host = {};
        estimateTimes(m_trace, progress);
        if (!m_own.is_object())
            findCommunication(m_trace, {}, progress);
    }

private:
    void readTracks()
    {
        readOwnGroups(m_own, m_trace);
        m_trace.traits.knowsTensors = member(m_own, "knows_tensors") == true;
        m_trace.baseTime = std::clamp<Nanos>(integerOf(member(m_own, "base_time_ns")).value_or(0), 0, maxTime);
        for (const Json& json : member(m_own, "lanes")) {
            Track& track = m_trace.tracks.emplace_back();
            track.isStream = member(json, "stream") == true;
            track.pid = textOf(member(json, "pid"));
            track.tid = textOf(member(json, "tid"));
            track.label = textOf(member(json, "label"));
            track.number = integerOf(member(json, "number")).value_or(0);
        }
        m_statedTracks = static_cast<TrackIndex>(m_trace.tracks.size());
        std::map<std::int64_t, TrackIndex> streams;
        for (OpIndex row{0}; row < m_records; ++row) {
            Op& op = m_host.ops.edit(row);
            const LinkedFields& fields = m_host.linked[row];
            op.track = op.kind == OpKind::Process ? none : statedTrack(fields.track, op.onDevice());
            if (op.track != none || !op.onDevice())
                continue;
            const auto [stream, added] =
                streams.try_emplace(fields.stream, static_cast<TrackIndex>(m_trace.tracks.size()));
            if (added) {
                Track& track = m_trace.tracks.emplace_back();
                track.isStream = true;
                track.number = fields.stream;
                track.tid = std::to_string(fields.stream);
                track.label = "stream " + track.tid;
            }
            op.track = stream->second;
        }
    }

    /// chakra_converter chains each call tree, whatever `tid` its nodes state; repeated ids make the two differ.
    void followTree()
    {
        for (const OpIndex row : m_trace.byId) {
            const OpIndex parent = m_host.ops[row].parent;
            if (parent != none && parent != m_trace.process)
                m_host.keys.edit(row).thread = m_host.keys[parent].thread;
        }
    }

    TrackIndex statedTrack(TrackIndex track, bool isStream) const
    {
        return track < m_statedTracks && m_trace.tracks[track].isStream == isStream ? track : none;
    }

    /// Sorts the rows into the four parts of a trace.
    void arrange()
    {
        const auto partOf = [this](OpIndex row) {
            return row >= m_records                            ? 1
                   : m_host.ops[row].kind == OpKind::EventOnly ? 2
                   : m_host.ops[row].onDevice()                ? 3
                                                               : 0;
        };
        OpIndex next[4] = {};
        for (OpIndex row{0}; row < m_host.ops.size(); ++row) {
            for (int later = partOf(row) + 1; later < 4; ++later)
                ++next[later];
        }
        std::tie(m_trace.madeBegin, m_trace.eventOnlyBegin, m_trace.deviceBegin) =
            std::tuple(next[1], next[2], next[3]);
        m_opOfRow.resize(m_host.ops.size());
        for (OpIndex row{0}; row < m_host.ops.size(); ++row) {
            OpIndex& free = next[partOf(row)];
            m_opOfRow[row] = free;
            ++free;
        }

        std::vector<Op> later(m_host.ops.size() - m_trace.madeBegin);
        m_trace.launches.resize(m_host.ops.size() - m_trace.deviceBegin);
        for (OpIndex row{0}; row < m_host.ops.size(); m_host.ops.releaseBefore(++row)) {
            const Op op = adopted(row);
            if (m_opOfRow[row] < m_trace.madeBegin)
                m_trace.ops.append(op);
            else
                later[m_opOfRow[row] - m_trace.madeBegin] = op;
        }
        for (const Op& op : later)
            m_trace.ops.append(op);

        const auto move = [this](OpIndex& op) { op = op == none ? none : m_opOfRow[op]; };
        std::ranges::for_each(m_trace.byId, move);
        std::erase_if(m_trace.byId, [this](OpIndex op) { return op >= m_trace.eventOnlyBegin; });
        move(m_trace.process);
        for (Track& track : m_trace.tracks)
            move(track.root);
        for (auto& [shadowed, keeper] : m_trace.duplicates) {
            move(shadowed);
            move(keeper);
        }
    }

    Op adopted(OpIndex row)
    {
        Op op = m_host.ops[row];
        op.parent = op.parent == none || m_opOfRow[op.parent] >= m_trace.eventOnlyBegin ? none : m_opOfRow[op.parent];
        if (row < m_records && m_own.is_object() && (op.onDevice() || m_host.linked[row].hostId != noId))
            op.id = m_host.linked[row].hostId;
        if (op.onDevice()) {
            op.evidence = op.parent == none ? Evidence::None : Evidence::Stored;
            m_trace.launches[m_opOfRow[row] - m_trace.deviceBegin] = {
                m_host.linked[row].correlation, none, op.parent == none ? UnlinkCause::NoParent : UnlinkCause::None};
        }
        return op;
    }

    void adoptDependencies()
    {
        for (const StatedDependency& stated : m_host.dependencies) {
            const OpIndex op = m_opOfRow[stated.row];
            const auto rows = m_ids.find(stated.id);
            const OpIndex other = rows.empty() ? none : m_opOfRow[rows.back()];
            if (other == none)
                m_trace.dangling.push_back({op, stated.id});
            else if (stated.kind == EdgeKind::Tensor)
                m_trace.tensorFlows.emplace_back(other, op);
            else if (stated.awaited && m_trace.ops[other].onDevice())
                m_trace.awaited.emplace_back(op, other);
            else if (!stated.awaited && !m_trace.ops[op].shadowed)
                m_trace.stored.push_back({stated.reversed ? op : other, stated.reversed ? other : op, stated.kind});
        }
    }

    void adoptCalls(const Progress& progress)
    {
        std::vector<CallIndex> indexOf;
        for (Call call : m_host.calls) {
            call.track = statedTrack(call.track, false);
            call.op = m_opOfRow[call.op];
            if (call.op >= m_trace.eventOnlyBegin || m_trace.ops[call.op].isRoot())
                call.op = none;
            call.hasWork = true; // what was missing has been reported when the traces were linked
            indexOf.push_back(call.track == none ? none : m_trace.calls.append(call));
        }
        for (const Sync& sync : m_host.syncs) {
            if (indexOf[sync.call] != none)
                m_trace.syncs.push_back({indexOf[sync.call], statedTrack(sync.stream, true),
                                         statedTrack(sync.awaitedStream, true), sync.recordedAt});
        }
        const auto calls = IdIndex<CallIndex>::of(
            m_trace.calls.size(), [this](CallIndex call) { return m_trace.calls[call].correlation; }, progress);
        for (Launch& launch : m_trace.launches) {
            if (const auto found = calls.find(launch.correlation); found.size() == 1 && launch.correlation != 0)
                launch.call = found[0];
        }
    }

    void adoptComms()
    {
        for (const OpIndex row : m_own.is_object() ? m_host.rowsWithComm : std::vector<OpIndex>()) {
            const Json record = m_trace.recordJson(m_trace.ops[m_opOfRow[row]]);
            if (const Json& name = member(record, "recorded_name"); name.is_string())
                m_trace.ops.edit(m_opOfRow[row]).name = m_trace.names.intern(textOf(name));
            for (const Json& comm : member(record, "comm"))
                m_trace.comms.push_back(commOf(comm, m_opOfRow[row]));
        }
        std::ranges::stable_sort(m_trace.comms, {}, &Comm::op);
    }

    HostRecords m_host;
    Trace& m_trace;
    const Json& m_own;
    Index m_records;
    TrackIndex m_statedTracks;
    IdIndex<OpIndex> m_ids;
    std::vector<OpIndex> m_opOfRow;
};

} // namespace

void adoptLinkedRecords(HostRecords records, Trace& trace, Progress& progress)
{
    trace.traits.expectsTimes = true;
    trace.traits.statesEdges = true;
    trace.traits.duplicateRule =
        "The last record with each id counts, as in chakra_converter. Which records to drop is a guess: forked workers "
        "cause this, and only the original host and device traces can tell them apart, so open those if you can.";
    Adopter(std::move(records), trace).run(progress);
    // Where ids repeat, the linker gave operators the times of their twins.
    trace.traits.timesAreOwn = trace.duplicates.empty();
}

Json commJson(const Comm& comm)
{
    Json json = {{"type", describe(comm.type)},
                 {"bytes", comm.bytes},
                 {"group", comm.group},
                 {"peer", comm.peer},
                 {"tag", comm.tag},
                 {"source", comm.source},
                 {"type_from_name", comm.typeFromName},
                 {"edited", comm.edited}};
    const auto add = [&json](bool wanted, const char* key, const Json& value) {
        if (wanted)
            json[key] = value;
    };
    add(comm.uneven, "uneven", true);
    add(comm.blocksCaller, "blocks_caller", true);
    add(comm.lostItsWork, "lost_its_work", true);
    add(!comm.inputSplits.empty(), "in_split_size", comm.inputSplits);
    add(!comm.outputSplits.empty(), "out_split_size", comm.outputSplits);
    add(comm.peer < 0 && comm.peerInGroup >= 0, "peer_in_group", comm.peerInGroup);
    add(!comm.candidateGroups.empty(), "candidate_groups", comm.candidateGroups);
    return json;
}

Json trackJson(const Track& track)
{
    return {{"stream", track.isStream},
            {"pid", track.pid},
            {"tid", track.tid},
            {"label", track.label},
            {"number", track.number}};
}

} // namespace tracemend
