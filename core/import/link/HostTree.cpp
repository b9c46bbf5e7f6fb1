#include "core/import/link/HostTree.h"

#include <fmt/format.h>

#include <map>

namespace tracemend {
namespace {

Index writerOf(const std::vector<Index>& writers, OpIndex op)
{
    return op < writers.size() ? writers[op] : 0;
}

class TreeBuilder {
public:
    TreeBuilder(HostRecords& host, const IdIndex<OpIndex>& ids, const std::vector<Index>& writers, Trace& trace)
        : m_host(host), m_ids(ids), m_writers(writers), m_trace(trace), m_records(host.ops.size())
    {
    }

    void shadowDuplicates(const HostLinks& links, bool lastCounts)
    {
        std::vector<OpIndex> own;
        m_ids.forEachId([&](std::uint64_t, std::span<const OpIndex> ops) {
            if (ops.size() == 1)
                return;
            own.clear();
            std::ranges::copy_if(ops, std::back_inserter(own),
                                 [&](OpIndex op) { return writerOf(m_writers, op) == 0; });
            if (own.empty())
                return;
            const auto linked = std::ranges::find_if(own, [&](OpIndex op) { return links.eventOf[op] != none; });
            const OpIndex keeper = lastCounts ? own.back() : linked != own.end() ? *linked : own.front();
            for (const OpIndex op : own) {
                if (op != keeper) {
                    m_host.ops.edit(op).shadowed = true;
                    m_trace.duplicates.emplace_back(op, keeper);
                }
            }
            m_keepers[m_host.ops[keeper].id] = keeper;
        });
    }

    void resolveParents()
    {
        for (OpIndex op{0}; op < m_records; ++op) {
            const Op& record = m_host.ops[op];
            m_host.ops.edit(op).foreign = writerOf(m_writers, op) != 0;
            if (record.foreign || record.shadowed)
                continue;
            if (record.kind == OpKind::Process && m_trace.process == none)
                m_trace.process = op;
            else if (record.kind == OpKind::Process)
                m_host.ops.edit(op).shadowed = true; // a trace has one root, whatever id another one has
            else if (record.kind == OpKind::Thread)
                m_threadRoots.try_emplace(m_host.keys[op].thread, op);
        }
        if (m_trace.process == none) {
            const bool usualIdFree = m_ids.find(1).empty();
            m_trace.process = append(madeRoot(OpKind::Process, usualIdFree ? 1 : 0, m_trace.names), 0);
        }
        for (OpIndex op{0}; op < m_records; ++op) {
            if (m_host.ops[op].kind == OpKind::Process)
                continue;
            OpIndex parent = m_host.ops[op].kind == OpKind::Thread ? m_trace.process : find(op);
            if (parent != none && m_host.ops[parent].kind == OpKind::Process && !m_host.ops[op].foreign)
                parent = m_trace.process;
            if (parent == none && !m_host.ops[op].foreign && !m_host.ops[op].onDevice())
                parent = standIn(op);
            m_host.ops.edit(op).parent = parent;
        }
    }

    void orderById()
    {
        std::vector<OpIndex>& order = m_trace.byId = m_ids.rows();
        const auto recorded = static_cast<std::ptrdiff_t>(order.size());
        for (OpIndex op = m_records; op < m_host.ops.size(); ++op)
            order.push_back(op);
        const auto lower = [this](OpIndex a, OpIndex b) { return m_host.ops[a].id < m_host.ops[b].id; };
        std::stable_sort(order.begin() + recorded, order.end(), lower);
        std::inplace_merge(order.begin(), order.begin() + recorded, order.end(), lower);
    }

private:
    OpIndex append(const Op& op, Index thread)
    {
        m_host.keys.append({noId, 0, -1, thread});
        return m_host.ops.append(op);
    }

    /// A forked process looks among its own records, and then among those from before the fork.
    OpIndex find(OpIndex op) const
    {
        const std::uint64_t id = m_host.keys[op].parentId;
        const auto candidates = m_ids.find(id);
        OpIndex found = none;
        if (candidates.size() == 1) {
            const Index writer = writerOf(m_writers, candidates[0]);
            found = writer == 0 || writer == writerOf(m_writers, op) ? candidates[0] : none;
        } else if (!candidates.empty()) {
            constexpr std::size_t mostWriters = 256;
            if (const auto keeper = m_keepers.find(id); keeper != m_keepers.end())
                found = keeper->second;
            for (std::size_t at = 0; m_host.ops[op].foreign && at < std::min(candidates.size(), mostWriters); ++at) {
                if (m_writers[candidates[at]] == m_writers[op])
                    found = candidates[at];
            }
        }
        return found != none && m_host.ops[found].onDevice() ? none : found;
    }

    OpIndex standIn(OpIndex child)
    {
        const HostKeys keys = m_host.keys[child];
        const auto root = m_threadRoots.find(keys.thread);
        if (keys.parentId == noId || keys.parentId == m_host.ops[m_trace.process].id)
            return root == m_threadRoots.end() ? m_trace.process : root->second;
        const auto [placeholder, added] = m_placeholders.try_emplace(keys.parentId, none);
        if (added) {
            Op op;
            op.kind = OpKind::Placeholder;
            op.id = keys.parentId;
            op.name = m_trace.names.intern("[unfinished scope]");
            op.parent = root == m_threadRoots.end() ? m_trace.process : root->second;
            placeholder->second = append(op, keys.thread);
        }
        return placeholder->second;
    }

    HostRecords& m_host;
    const IdIndex<OpIndex>& m_ids;
    const std::vector<Index>& m_writers;
    Trace& m_trace;
    OpIndex m_records;
    std::unordered_map<std::uint64_t, OpIndex> m_keepers;
    std::unordered_map<std::uint64_t, OpIndex> m_placeholders;
    std::map<Index, OpIndex> m_threadRoots;
};

} // namespace

Op madeRoot(OpKind kind, std::uint64_t id, Names& names)
{
    Op op;
    op.kind = kind;
    op.id = id;
    op.name = names.intern(kind == OpKind::Process ? "[pytorch|profiler|execution_trace|process]"
                                                   : "[pytorch|profiler|execution_trace|thread]");
    return op;
}

void buildHostTree(HostRecords& host, const IdIndex<OpIndex>& ids, const std::vector<Index>& writers,
                   const HostLinks& links, bool lastCounts, Trace& trace)
{
    TreeBuilder builder(host, ids, writers, trace);
    builder.shadowDuplicates(links, lastCounts);
    builder.resolveParents();
    builder.orderById();
}

void placeOnTracks(HostRecords& host, const std::vector<Index>& writers, Trace& trace)
{
    std::map<std::pair<Index, Index>, TrackIndex> trackOfThread;
    const auto threadOf = [&](OpIndex op) { return std::pair(writerOf(writers, op), host.keys[op].thread); };
    for (OpIndex op{0}; op < host.ops.size(); ++op) {
        const Op& record = host.ops[op];
        const bool likePrevious = op > 0 && host.ops[op - 1].track == record.track &&
                                  threadOf(op - 1) == threadOf(op) && !trace.names.traits(host.ops[op - 1].name).gloo;
        if (likePrevious || record.track == none || record.onDevice() || trace.names.traits(record.name).gloo)
            continue;
        if (trackOfThread.try_emplace(threadOf(op), record.track).second && trace.tracks[record.track].number == 0)
            trace.tracks[record.track].number = host.keys[op].thread;
    }
    for (OpIndex op{0}; op < host.ops.size(); ++op) {
        if (host.ops[op].kind == OpKind::Process || host.ops[op].onDevice())
            continue;
        if (host.ops[op].track == none) {
            const auto [found, added] =
                trackOfThread.try_emplace(threadOf(op), static_cast<TrackIndex>(trace.tracks.size()));
            if (added) {
                Track& track = trace.tracks.emplace_back();
                std::tie(track.process, track.number) = threadOf(op);
                track.tid = std::to_string(track.number);
                track.label = track.process ? fmt::format("forked process {}, thread {}", track.process, track.tid)
                                            : "thread " + track.tid;
            }
            host.ops.edit(op).track = found->second;
        }
        if (const Op& record = host.ops[op];
            record.kind == OpKind::Thread && !record.shadowed && trace.tracks[record.track].root == none)
            trace.tracks[record.track].root = op;
    }
}

} // namespace tracemend
