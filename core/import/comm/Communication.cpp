#include "core/import/comm/Communication.h"

#include "core/base/Limits.h"
#include "core/base/Parallel.h"
#include "core/import/comm/DeviceWork.h"
#include "core/import/comm/GlooWork.h"
#include "core/import/comm/GroupChoice.h"
#include "core/import/read/HostRecord.h"
#include "core/import/read/ProcessGroups.h"

#include <set>
#include <utility>

namespace tracemend {
namespace {

/// A Comm before its group is settled.
struct Found {
    OpIndex op = none;
    const CommCall* call = nullptr;
    const LoneKernel* kernel = nullptr;
    bool lostItsWork = false;
    CommEvidence evidence;
};

int rankOrUnknown(std::int64_t rank)
{
    return rank >= 0 && rank < limits::ranks ? static_cast<int>(rank) : -1;
}

class CommFinder {
public:
    CommFinder(Trace& trace, Progress& progress) : m_trace(trace), m_ops(trace.ops), m_progress(progress) {}

    void run(const std::vector<OpIndex>& withMetadata)
    {
        readGroups();
        m_calls = findCommCalls(m_trace, m_progress);
        assignGlooWork(m_calls, m_trace, m_progress);
        const std::vector<LoneKernel> kernels = assignDeviceWork(m_calls, withMetadata, m_trace, m_progress);
        for (const CommCall& call : m_calls.list)
            addCall(call);
        for (const LoneKernel& kernel : kernels)
            addKernel(kernel);
        parallelFor(m_found.size(), [this](std::size_t at) { complete(m_found[at]); });

        learnGroups();
        for (const Found& found : m_found) {
            Comm comm = resolve(found);
            // NCCL launches nothing for an empty tensor. In an all-to-all, such a rank still takes part.
            if (comm.bytes == 0 && comm.type == CommType::AllToAll)
                comm.lostItsWork = false;
            if (comm.lostItsWork && comm.bytes == 0 && comm.type != CommType::Barrier)
                omit(comm.call, CommOmission::NoData);
            else
                m_trace.comms.push_back(comm);
        }
        std::ranges::stable_sort(m_trace.comms, {}, &Comm::op);
        findWaits();
    }

private:
    const std::string& name(OpIndex op) const { return m_trace.names[m_ops[op].name]; }
    bool isGloo(OpIndex op) const { return m_trace.names.traits(m_ops[op].name).gloo; }
    Json arguments(OpIndex op) const { return member(m_trace.eventJson(m_ops[op].event), "args"); }

    void readGroups()
    {
        for (const TraceFile& file : m_trace.deviceFiles)
            readDistributedInfo(member(file.report.header(), "distributedInfo"), m_trace);
        for (OpIndex index{0}; index < m_trace.madeBegin; ++index) {
            if (const Op& op = m_ops[index]; op.kind == OpKind::GroupInit && !op.foreign && !op.shadowed)
                readGroupList(textOf(element(hostIo(m_trace.recordJson(op), "input", "values"), 0)), m_trace);
        }
    }

    void omit(OpIndex op, CommOmission why) { m_trace.commOmissions.emplace_back(op, why); }

    /// A fused operator gathers by copying from each peer in turn, and computes on each part as it arrives. So each
    /// copy
    /// is a collective with its share of the size.
    bool addPeerCopies(const CommCall& call)
    {
        std::vector<OpIndex> copies;
        std::ranges::copy_if(call.work, std::back_inserter(copies),
                             [this](OpIndex op) { return name(op).starts_with("Memcpy PtoP"); });
        if (!call.isOfLibrary || copies.empty() || (call.carrier != none && findKernel(name(call.carrier))))
            return false;
        for (const OpIndex copy : copies) {
            Found& found = m_found.emplace_back(Found{copy, &call, nullptr, false, call.evidence});
            if (const std::int64_t bytes = call.evidence.bytes; bytes > 0)
                found.evidence.bytes =
                    bytes / std::ssize(copies) + (copy == copies.back() ? bytes % std::ssize(copies) : 0);
        }
        return true;
    }

    void addCall(const CommCall& call)
    {
        if (addPeerCopies(call))
            return;
        if (call.carrier != none) {
            m_found.push_back({call.carrier, &call, nullptr, false, call.evidence});
            for (const OpIndex op : call.work) {
                if (op != call.carrier && isGloo(op))
                    omit(op, CommOmission::PartOfAnother);
            }
            return;
        }
        if (!call.communicates())
            return;
        // Where the traces show no work at all, as a host trace alone, no call has lost any.
        const bool showsWork = !m_trace.launches.empty() || !m_calls.glooOps.empty();
        if (call.captured)
            omit(call.op, CommOmission::Captured);
        else if (call.evidence.groupSize == 1)
            omit(call.op, CommOmission::OneRank);
        else if (call.isOfLibrary && showsWork && !call.lostKernel)
            omit(call.op, CommOmission::NoWork);
        else
            m_found.push_back({innermostOf(call), &call, nullptr, showsWork, call.evidence});
    }

    static OpIndex innermostOf(const CommCall& call)
    {
        if (call.annotations.size() == 1)
            return call.annotations.front();
        return call.record != none ? call.record : call.op;
    }

    void addKernel(const LoneKernel& kernel)
    {
        if (kernel.capturedCalls.empty())
            m_found.push_back({kernel.op, nullptr, &kernel});
        for (const Index captured : kernel.capturedCalls) {
            const CommCall& call = m_calls.list[captured];
            m_found.push_back({kernel.op, &call, &kernel, false, call.evidence});
            m_found.back().evidence.source += ", when the graph was captured";
        }
    }

    /// Adds what the work says, where the call left something open.
    void complete(Found& found) const
    {
        m_progress.check();
        CommEvidence& evidence = found.evidence;
        const Op& op = m_ops[found.op];
        const auto isOpen = [&] { return evidence.type() == CommType::Unknown || evidence.bytes < 0; };
        const bool needsPeer = evidence.type() == CommType::Send || evidence.type() == CommType::Recv;
        if (op.onDevice() && (isOpen() || evidence.group.empty() || (needsPeer && evidence.localPeer < 0))) {
            evidence.readEventArguments(arguments(found.op), "the kernel");
            if (evidence.group.empty() && op.record)
                evidence.group = textOf(member(m_trace.recordJson(op), "pg_name"));
        }
        // What a scatter's other ranks pass to the backend is one shard, and not the input.
        if (evidence.type() == CommType::Scatter && evidence.outputBytes > 0)
            return;
        if (found.call && isGloo(found.op) && evidence.bytes < 0)
            addUpGlooWork(*found.call, evidence);
        if (found.call && !found.call->annotations.empty() && (isOpen() || needsPeer))
            readAnnotation(found.call->annotations.front(), evidence);
        if (found.kernel && found.kernel->aloneInLauncher && evidence.bytes < 0 && sendsItsInput(name(found.op))) {
            evidence.bytes = firstTensorBytes(m_trace, m_ops[op.parent]);
            if (evidence.bytes >= 0)
                evidence.source = "the first tensor of the launcher, " + name(op.parent);
        }
    }

    void readAnnotation(OpIndex op, CommEvidence& evidence) const
    {
        evidence.readAnnotation(name(op), m_trace.recordJson(m_ops[op]), arguments(op));
    }

    void addUpGlooWork(const CommCall& call, CommEvidence& evidence) const
    {
        for (const OpIndex op : call.work) {
            CommEvidence part;
            readAnnotation(op, part);
            if (part.bytes >= 0)
                evidence.bytes = std::min(std::max<std::int64_t>(evidence.bytes, 0) + part.bytes, maxCommBytes);
            if (evidence.source.empty())
                evidence.source = part.source;
        }
    }

    /// Each of Gloo's worker threads serves one group, so one call that names it settles all on that thread.
    bool isOnWorker(const Found& found) const
    {
        const CommType type = found.evidence.type();
        return isGloo(found.op) && m_ops[found.op].timed() && type != CommType::Send && type != CommType::Recv &&
               !m_trace.traits.statesEdges;
    }

    void learnGroups()
    {
        for (const Found& found : m_found) {
            const CommEvidence& evidence = found.evidence;
            if (!evidence.groupHandle.empty())
                m_handles.insert(evidence.groupHandle);
            if (evidence.group.empty())
                continue;
            if (isOnWorker(found))
                m_groupOfWorker.try_emplace(m_ops[found.op].track, evidence.group);
            const bool allListed =
                evidence.groupSize == 0 || std::cmp_equal(evidence.groupSize, evidence.members.size());
            if (!evidence.members.empty() && allListed)
                m_trace.groups.try_emplace(evidence.group, evidence.members);
            else if (evidence.groupSize > 0 && evidence.groupSize == m_trace.worldSize)
                m_trace.groups.try_emplace(evidence.group);
        }
    }

    /// With no name, a group is known only if there is no other that it could be.
    void chooseGroup(const Found& found, Comm& comm) const
    {
        const CommEvidence& evidence = found.evidence;
        const auto choose = [&](const std::string& group, const char* why) {
            setGroup(comm, group, m_trace);
            comm.source += why;
        };
        if (!evidence.group.empty())
            return choose(evidence.group, "");
        if (const auto worker = m_groupOfWorker.find(m_ops[found.op].track);
            worker != m_groupOfWorker.end() && isOnWorker(found))
            return choose(worker->second, "; the group is that of its worker thread");
        if (m_trace.groups.empty()) {
            const bool sizeFits = evidence.groupSize == m_trace.worldSize || m_trace.worldSize == 0;
            if (evidence.groupSize == 0 ? m_handles.size() <= 1 : sizeFits)
                choose(std::string(worldGroup), "; the trace shows no subgroup, so the group is all ranks");
            return;
        }
        comm.candidateGroups = candidateGroups(m_trace, evidence.groupSize, !isGloo(found.op));
        if (comm.candidateGroups.size() == 1)
            choose(std::string(comm.candidateGroups.front()), "; no other group fits");
    }

    std::int64_t sizeOfGroup(const Found& found, const Comm& comm) const
    {
        const auto group = m_trace.groups.find(comm.group);
        if (found.evidence.groupSize > 0 || group == m_trace.groups.end())
            return found.evidence.groupSize;
        return group->second.empty() ? m_trace.worldSize : std::ssize(group->second);
    }

    Comm resolve(const Found& found) const
    {
        const CommEvidence& evidence = found.evidence;
        Comm comm;
        comm.op = found.op;
        comm.call = found.call ? found.call->op : none;
        comm.lostItsWork = found.lostItsWork;
        comm.blocksCaller = found.call && found.call->blocksCaller;
        comm.type = evidence.type();
        comm.source = evidence.source.empty() ? "no metadata" : evidence.source;
        const KnownKernel* kernel = comm.type == CommType::Unknown ? findKernel(name(found.op)) : nullptr;
        if (kernel && kernel->type != CommType::Unknown) {
            comm.type = kernel->type;
            comm.typeFromName = true;
            comm.source += "; the type is from the kernel's name";
        }
        if (comm.isPointToPoint()) {
            comm.tag = isGloo(found.op) ? static_cast<int>(evidence.tag) : 0; // NCCL ignores tags
            comm.peer = rankOrUnknown(evidence.globalPeer);
            comm.peerInGroup = rankOrUnknown(evidence.localPeer);
        }
        chooseGroup(found, comm);

        const std::int64_t ranks = std::min<std::int64_t>(sizeOfGroup(found, comm), limits::ranks);
        const bool outputKnown = evidence.outputBytes > 0 && ranks > 0;
        comm.bytes = comm.type == CommType::Barrier ? 0 : evidence.bytes;
        // Only the root of a scatter has its input, which is a shard for each rank.
        if (comm.type == CommType::Scatter && comm.bytes <= 0 && outputKnown)
            comm.bytes = std::min(evidence.outputBytes, maxCommBytes / ranks) * ranks;
        if (comm.type == CommType::AllGather && outputKnown)
            comm.uneven = evidence.outputBytes / ranks != comm.bytes || evidence.outputBytes % ranks != 0;
        // NCCL runs an all-gather of unequal shards as broadcasts.
        if (const KnownKernel* ran = findKernel(name(found.op));
            comm.type == CommType::AllGather && ran && ran->type == CommType::Broadcast)
            comm.uneven = true;
        if (comm.type == CommType::AllToAll) {
            comm.inputSplits = evidence.inputSplits;
            comm.outputSplits = evidence.outputSplits;
        }
        return comm;
    }

    /// A `wait` record repeats the sequence number of the collective that it waits for. Older ones name no group.
    void findWaits()
    {
        std::map<std::pair<std::int64_t, std::string>, OpIndex> latest;
        for (const CommCall& call : m_calls.list) {
            const CommEvidence& evidence = call.evidence;
            if (evidence.sequence < 0)
                continue;
            if (call.carrier != none) {
                latest[{evidence.sequence, evidence.group}] = call.carrier;
                latest[{evidence.sequence, ""}] = call.carrier;
            } else if (evidence.name == "wait") {
                if (const auto found = latest.find({evidence.sequence, evidence.group}); found != latest.end())
                    m_trace.awaited.emplace_back(call.record, found->second);
            }
        }
    }

    Trace& m_trace;
    const OpRows& m_ops;
    Progress& m_progress;
    CommCalls m_calls;
    std::vector<Found> m_found;
    std::set<std::string> m_handles; ///< What stands for groups in old schemas.
    std::map<TrackIndex, std::string> m_groupOfWorker;
};

} // namespace

void findCommunication(Trace& trace, const std::vector<OpIndex>& withMetadata, Progress& progress)
{
    CommFinder(trace, progress).run(withMetadata);
}

} // namespace tracemend
