#include "core/comm/Communication.h"

#include "core/base/Parallel.h"
#include "core/comm/CommEvidence.h"
#include "core/io/Limits.h"
#include "core/read/HostFields.h"
#include "core/read/ProcessGroups.h"

#include <deque>
#include <set>

namespace tracemend {
namespace {

/// The operators around a kernel or a Gloo operator that describe it.
struct Context {
    OpIndex op = none;
    OpIndex annotation = none;
    OpIndex record = none;
    OpIndex call = none;
    bool isBarrier = false;
    CommEvidence evidence;
};

class CommFinder {
public:
    CommFinder(Trace& trace, Progress& progress) : m_trace(trace), m_ops(trace.ops), m_progress(progress) {}

    void run(const std::vector<OpIndex>& withMetadata)
    {
        findHostOperators();
        findKernels(withMetadata);
        readRecords();
        parallelFor(m_contexts.size(), [this](std::size_t at) { gather(m_contexts[at]); });
        splitBatches();
        for (const Context& context : m_contexts) {
            if (!context.evidence.groupHandle.empty())
                m_handles.insert(context.evidence.groupHandle);
        }
        for (const Context& context : m_contexts)
            m_trace.comms.push_back(resolve(context));
        std::ranges::stable_sort(m_trace.comms, {}, &Comm::op);
        findWaits();
    }

private:
    NameTraits traits(OpIndex op) const { return m_trace.names.traits(m_ops[op].name); }
    const std::string& name(OpIndex op) const { return m_trace.names[m_ops[op].name]; }
    Json arguments(OpIndex op) const { return member(m_trace.eventJson(m_ops[op].event), "args"); }

    void findHostOperators()
    {
        std::map<CommType, std::deque<OpIndex>> calls; // that no Gloo operator has answered yet
        for (const OpIndex op : m_trace.byId) {
            m_progress.check();
            const NameTraits seen = traits(op);
            if (m_ops[op].foreign || m_ops[op].shadowed || m_ops[op].onDevice())
                continue;
            if (m_ops[op].kind == OpKind::GroupInit)
                readGroupList(textOf(element(hostIo(m_trace.recordJson(m_ops[op]), "input", "values"), 0)), m_trace);
            else if (seen.commRecord)
                m_recordOps.push_back(op);
            else if (seen.commCall)
                calls[commTypeOf(name(op))].push_back(op);
            else if (seen.gloo)
                addGloo(op, calls[commTypeOf(name(op))]);
            if (seen.commAnnotation && m_trace.deviceFiles.empty() && !m_trace.traits.expectsTimes &&
                commTypeOf(name(op)) != CommType::Unknown)
                m_contexts.push_back(contextOf(op, op));
        }
    }

    /// A host trace numbers a Gloo operator right behind its call. Worker threads take calls first in, first out.
    void addGloo(OpIndex op, std::deque<OpIndex>& calls)
    {
        Context context;
        context.op = context.annotation = op;
        if (!calls.empty()) {
            context.call = !m_trace.hostFile ? calls.front() : calls.back();
            calls.erase(calls.begin(), !m_trace.hostFile ? calls.begin() + 1 : calls.end());
        }
        m_contexts.push_back(context);
    }

    Context contextOf(OpIndex op, OpIndex innermost) const
    {
        Context context;
        context.op = op;
        constexpr int reach = 6;
        OpIndex up = innermost;
        for (int step = 0; step < reach && up != none; ++step, up = m_ops[up].parent) {
            const NameTraits seen = traits(up);
            OpIndex* slot = seen.commAnnotation ? &context.annotation
                            : seen.commRecord   ? &context.record
                            : seen.commCall     ? &context.call
                                                : nullptr;
            if (slot && *slot == none)
                *slot = up;
            // A barrier is carried out as an all-reduce of one element.
            context.isBarrier = context.isBarrier || (slot && commTypeOf(name(up)) == CommType::Barrier);
        }
        return context;
    }

    void findKernels(const std::vector<OpIndex>& withMetadata)
    {
        std::map<OpIndex, std::size_t> kernelOf;
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op) {
            const bool copies = !traits(op).commKernel;
            if (m_ops[op].shadowed || (copies && (!std::ranges::binary_search(withMetadata, op) ||
                                                  name(op).starts_with("Mem") || contains(name(op), "at::native"))))
                continue;
            const Context context = contextOf(op, m_ops[op].parent);
            // A collective that runs as several kernels is one collective; the last of them completes it.
            const OpIndex owner = context.record != none ? context.record : context.annotation;
            const auto [known, added] = kernelOf.try_emplace(owner, m_contexts.size());
            if (added || owner == none)
                m_contexts.push_back(context);
            else if (m_ops[op].start >= m_ops[m_contexts[known->second].op].start)
                m_contexts[known->second] = context;
        }
        std::ranges::stable_sort(m_contexts, {}, [this](const Context& context) {
            const OpIndex host = m_ops[context.op].onDevice() ? m_ops[context.op].parent : context.op;
            return std::pair(host == none ? 0 : m_ops[host].id, m_ops[context.op].start);
        });
    }

    void readRecords()
    {
        m_records.resize(m_recordOps.size());
        parallelFor(m_recordOps.size(), [this](std::size_t at) {
            m_progress.check();
            CommEvidence& evidence = m_records[at];
            evidence.readParamRecord(m_trace.recordJson(m_ops[m_recordOps[at]]));
            if (evidence.name != "wait" && (evidence.members.empty() || evidence.bytes < 0 || evidence.group.empty()))
                evidence.readEventArguments(arguments(m_recordOps[at]), "record_param_comms");
        });
        for (std::size_t at = 0; at < m_recordOps.size(); ++at)
            m_recordOf[m_recordOps[at]] = at;
    }

    void gather(Context& context) const
    {
        m_progress.check();
        CommEvidence& evidence = context.evidence;
        if (const auto record = m_recordOf.find(context.record); record != m_recordOf.end())
            evidence = m_records[record->second];
        const auto settled = [&] {
            const bool pointToPoint = evidence.type() == CommType::Send || evidence.type() == CommType::Recv;
            return evidence.type() != CommType::Unknown && evidence.bytes >= 0 && !evidence.group.empty() &&
                   !pointToPoint;
        };
        if (m_ops[context.op].onDevice() && !settled()) {
            evidence.readEventArguments(arguments(context.op), "the kernel");
            if (evidence.group.empty() && m_ops[context.op].record)
                evidence.group = textOf(member(m_trace.recordJson(m_ops[context.op]), "pg_name"));
        }
        for (const OpIndex op : {context.annotation, context.call}) {
            if (op != none && !settled())
                evidence.readOperator(name(op), m_trace.recordJson(m_ops[op]), arguments(op));
        }
        const OpIndex outer = context.record == none ? none : m_ops[context.record].parent;
        const auto outerRecord = m_recordOf.find(outer);
        if (context.isBarrier || (outerRecord != m_recordOf.end() && m_records[outerRecord->second].name == "barrier"))
            evidence.name = "barrier";
    }

    /// Batched and coalesced calls each leave a record with no kernel, and then share the one kernel that follows.
    void splitBatches()
    {
        std::set<OpIndex> answered;
        for (const Context& context : m_contexts) {
            answered.insert(context.record);
            answered.insert(context.record == none ? none : m_ops[context.record].parent);
        }
        std::vector<Context> result;
        std::size_t next = 0;
        for (const Context& context : m_contexts) {
            const OpIndex launcher = m_ops[context.op].onDevice() ? m_ops[context.op].parent : none;
            const std::size_t before = result.size();
            for (; launcher != none && next < m_recordOps.size() && m_ops[m_recordOps[next]].id <= m_ops[launcher].id;
                 ++next) {
                const OpIndex record = m_recordOps[next];
                if (context.evidence.type() == CommType::Unknown && !answered.contains(record) &&
                    m_records[next].type() != CommType::Unknown && m_records[next].groupSize != 1 &&
                    m_ops[record].lane == m_ops[launcher].lane) {
                    Context part = contextOf(context.op, record);
                    part.evidence = m_records[next];
                    result.push_back(std::move(part));
                }
            }
            if (result.size() == before)
                result.push_back(context);
        }
        m_contexts = std::move(result);
    }

    /// With no name, a group is known only if there is no other that it could be.
    std::string groupOf(const CommEvidence& evidence, std::string& source)
    {
        if (!evidence.group.empty()) {
            if (!evidence.members.empty() &&
                (evidence.groupSize == 0 || std::cmp_equal(evidence.groupSize, evidence.members.size())))
                m_trace.groups.try_emplace(evidence.group, evidence.members);
            else if (evidence.groupSize > 0 && evidence.groupSize == m_trace.worldSize)
                m_trace.groups.try_emplace(evidence.group);
            return evidence.group;
        }
        std::set<std::vector<int>> memberships;
        std::string fitting;
        for (const auto& [group, members] : m_trace.groups) {
            const bool everyone = members.empty() || std::cmp_equal(members.size(), m_trace.worldSize);
            const std::int64_t size = everyone ? m_trace.worldSize : static_cast<std::int64_t>(members.size());
            const bool fits = (everyone || std::ranges::count(members, m_trace.rank) > 0) &&
                              (evidence.groupSize == 0 || evidence.groupSize == size);
            if (fits && memberships.insert(everyone ? std::vector<int>() : members).second)
                fitting = group;
        }
        const bool wholeWorld = evidence.groupSize == 0
                                    ? m_handles.size() <= 1
                                    : evidence.groupSize == m_trace.worldSize || m_trace.worldSize == 0;
        if (m_trace.groups.empty() ? !wholeWorld : memberships.size() != 1)
            return {};
        source += m_trace.groups.empty() ? "; the trace shows no subgroup, so the group is all ranks"
                                         : "; no other group fits";
        return m_trace.groups.empty() ? std::string(worldGroup) : fitting;
    }

    Comm resolve(const Context& context)
    {
        const CommEvidence& evidence = context.evidence;
        Comm comm;
        comm.op = context.op;
        comm.type = evidence.type();
        comm.source = evidence.source.empty() ? "no metadata" : evidence.source;
        if (comm.type == CommType::Unknown && commTypeOf(name(context.op)) != CommType::Unknown) {
            comm.type = commTypeOf(name(context.op));
            comm.typeFromName = true;
            comm.source += "; the type is from the kernel's name";
        }
        comm.bytes = comm.type == CommType::Barrier ? 0 : evidence.bytes;
        comm.group = groupOf(evidence, comm.source);
        if (!comm.isPointToPoint())
            return comm;
        comm.tag = traits(context.op).gloo ? static_cast<int>(evidence.tag) : 0; // NCCL ignores tags
        std::int64_t peer = evidence.globalPeer;
        const auto group = m_trace.groups.find(comm.group);
        if (peer < 0 && evidence.localPeer >= 0) {
            if (group == m_trace.groups.end() ? comm.group == worldGroup : group->second.empty())
                peer = evidence.localPeer;
            else if (group != m_trace.groups.end() && std::cmp_less(evidence.localPeer, group->second.size()))
                peer = group->second[static_cast<std::size_t>(evidence.localPeer)];
        }
        comm.peer = peer >= 0 && peer < limits::ranks ? static_cast<int>(peer) : -1;
        return comm;
    }

    /// A `wait` record repeats the sequence number of the collective that it waits for.
    void findWaits()
    {
        std::map<OpIndex, OpIndex> kernelOf;
        for (const Context& context : m_contexts)
            kernelOf[context.record] = context.op;
        std::map<std::pair<std::int64_t, std::string>, OpIndex> latest;
        for (std::size_t at = 0; at < m_recordOps.size(); ++at) {
            const CommEvidence& record = m_records[at];
            if (const auto kernel = kernelOf.find(m_recordOps[at]); kernel != kernelOf.end() && record.sequence >= 0) {
                latest[{record.sequence, record.group}] = kernel->second;
                latest[{record.sequence, ""}] = kernel->second;
            } else if (const auto found = latest.find({record.sequence, record.group});
                       record.name == "wait" && found != latest.end()) {
                m_trace.awaited.emplace_back(m_recordOps[at], found->second);
            }
        }
    }

    Trace& m_trace;
    const OpRows& m_ops;
    Progress& m_progress;
    std::vector<Context> m_contexts;
    std::vector<OpIndex> m_recordOps; ///< Each `record_param_comms`, by id.
    std::vector<CommEvidence> m_records;
    std::unordered_map<OpIndex, std::size_t> m_recordOf;
    std::set<std::string> m_handles;
};

} // namespace

void findCommunication(Trace& trace, const std::vector<OpIndex>& withMetadata, Progress& progress)
{
    for (const TraceFile& file : trace.deviceFiles)
        readDistributedInfo(member(file.report.header(), "distributedInfo"), trace);
    CommFinder(trace, progress).run(withMetadata);
}

} // namespace tracemend
