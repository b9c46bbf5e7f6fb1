#include "core/import/link/ForkedWriters.h"

#include <map>
#include <set>
#include <unordered_set>
#include <utility>

namespace tracemend {
namespace {

/// Forked processes continue the same counters, so different records share an `rf_id`. A record that was merely
/// copied does not count.
bool severalWriters(const HostRecords& host, const FileReport& file, const Progress& progress)
{
    constexpr int enough = 4;
    int clashes = 0;
    IdIndex<OpIndex>::of(
        host.ops.size(), [&](OpIndex op) { return host.keys[op].recordId == 0 ? noId : host.keys[op].recordId; },
        progress)
        .forEachId([&](std::uint64_t, std::span<const OpIndex> ops) {
            const auto differs = [&](OpIndex op) {
                return host.ops[op].name != host.ops[ops[0]].name || host.ops[op].id != host.ops[ops[0]].id;
            };
            if (ops.size() > 1 && clashes < enough && (file.repeatedHeaders > 0 || std::ranges::any_of(ops, differs)))
                ++clashes;
        });
    return clashes >= enough;
}

/// What one process has written so far, which says what it can write next: the parent of an earlier record, or an
/// operator that started after all the earlier ones of its thread.
class Writer {
public:
    static constexpr std::uint64_t impossible = noId;

    std::uint64_t cost(const Op& op, const HostKeys& keys) const
    {
        if (m_openScopes.contains(op.id))
            return 0;
        const auto thread = m_threads.find(keys.thread);
        if (thread == m_threads.end())
            return distance(keys.recordId, m_latestRecordId) + 1;
        if (keys.recordId <= thread->second.recordId || op.id <= thread->second.id)
            return impossible;
        const bool parentFits = m_openScopes.contains(keys.parentId) || keys.parentId > thread->second.id;
        return distance(keys.recordId, m_latestRecordId) + (parentFits ? 0 : 8);
    }

    void add(const Op& op, const HostKeys& keys)
    {
        m_openScopes.erase(op.id);
        m_openScopes.insert(keys.parentId);
        Latest& latest = m_threads[keys.thread];
        latest = {std::max(latest.id, op.id), std::max(latest.recordId, keys.recordId)};
        m_latestRecordId = std::max(m_latestRecordId, keys.recordId);
    }

private:
    struct Latest {
        std::uint64_t id = 0;
        std::uint64_t recordId = 0;
    };

    static std::uint64_t distance(std::uint64_t a, std::uint64_t b)
    {
        return std::min<std::uint64_t>(a > b ? a - b : b - a, none);
    }

    std::unordered_set<std::uint64_t> m_openScopes;
    std::map<Index, Latest> m_threads;
    std::uint64_t m_latestRecordId = 0;
};

class Separator {
public:
    Separator(const HostRecords& host, const HostLinks& links)
        : m_host(host), m_links(links), m_writerOf(host.ops.size(), none)
    {
        for (OpIndex op{0}; op < host.ops.size(); ++op) {
            if (links.eventOf[op] != none) {
                m_firstLinked = std::min(m_firstLinked, host.keys[op].recordId);
                m_lastLinked = std::max(m_lastLinked, host.keys[op].recordId);
            }
        }
    }

    bool hasLinks() const { return m_firstLinked != noId; }

    std::vector<Index> run()
    {
        followWriters();
        chooseTraced();
        placeRoots();
        // Numbers from 1, in the order of the file.
        std::map<Index, Index> numbers{{traced, 0}};
        for (Index& writer : m_writerOf)
            writer = numbers.try_emplace(writer, static_cast<Index>(numbers.size())).first->second;
        return std::move(m_writerOf);
    }

private:
    static constexpr Index traced = none - 1;

    /// Within the device trace's window, a record is the traced process's exactly if it is linked.
    bool knownForeign(OpIndex op) const
    {
        const std::uint64_t id = m_host.keys[op].recordId;
        return m_links.eventOf[op] == none && m_host.ops[op].kind == OpKind::Operator && id >= m_firstLinked &&
               id <= m_lastLinked;
    }

    void followWriters()
    {
        constexpr std::uint64_t switchCost = 4;
        constexpr std::uint64_t newWriterCost = 64;
        constexpr std::size_t mostAlive = 128;
        std::vector<std::pair<Index, Writer>> alive; // the latest to write comes last
        Index count = 0;
        for (OpIndex op{0}; op < m_host.ops.size(); ++op) {
            const Op& record = m_host.ops[op];
            if (record.isRoot() || m_links.eventOf[op] != none)
                continue;
            auto best = alive.end();
            std::uint64_t lowest = newWriterCost;
            for (auto writer = alive.end(); writer != alive.begin() && lowest > switchCost;) {
                --writer;
                const std::uint64_t cost = writer->second.cost(record, m_host.keys[op]);
                const std::uint64_t total =
                    cost == Writer::impossible ? cost : cost + (writer + 1 == alive.end() ? 0 : switchCost);
                if (total < lowest) {
                    lowest = total;
                    best = writer;
                }
            }
            if (best != alive.end()) {
                std::rotate(best, best + 1, alive.end());
            } else {
                if (alive.size() == mostAlive)
                    alive.erase(alive.begin());
                alive.emplace_back(count++, Writer());
            }
            alive.back().second.add(record, m_host.keys[op]);
            m_writerOf[op] = alive.back().first;
        }
    }

    /// Where the device trace does not say, the traced process is the one that wrote last, or that goes on from the
    /// linked records. What started before its first record is from before the fork; the first copy counts.
    void chooseTraced()
    {
        const Column<HostKeys, OpIndex>& keys = m_host.keys;
        OpIndex last = m_host.ops.size() - 1;
        while (last > 0 && m_host.ops[last].isRoot())
            --last;
        const Index lastWriter = m_writerOf[last];
        std::uint64_t ownFrom = m_firstLinked;
        for (OpIndex op{0}; op < keys.size() && !hasLinks(); ++op) {
            const bool isScope =
                op > 0 && m_writerOf[op - 1] == lastWriter && keys[op - 1].recordId > keys[op].recordId;
            if (m_writerOf[op] == lastWriter && !isScope)
                ownFrom = std::min(ownFrom, keys[op].recordId);
        }
        std::unordered_set<std::uint64_t> usedIds;
        for (OpIndex op{0}; op < keys.size(); ++op) {
            const bool own = m_links.eventOf[op] != none ||
                             (m_writerOf[op] == lastWriter && lastWriter != none && !knownForeign(op));
            if (own && !m_host.ops[op].isRoot()) {
                m_writerOf[op] = traced;
                if (keys[op].recordId < ownFrom)
                    usedIds.insert(keys[op].recordId);
            }
        }
        std::uint64_t ownFromId = noId;
        for (OpIndex op{0}; op < keys.size(); ++op) {
            if (m_writerOf[op] == traced && keys[op].recordId >= ownFrom)
                ownFromId = std::min(ownFromId, m_host.ops[op].id);
        }
        for (OpIndex op{0}; op < keys.size(); ++op) {
            const Op& record = m_host.ops[op];
            const bool early =
                (keys[op].recordId < ownFrom && record.id < ownFromId) || record.kind == OpKind::GroupInit;
            if (early && !record.isRoot() && m_writerOf[op] != traced && usedIds.insert(keys[op].recordId).second)
                m_writerOf[op] = traced;
        }
    }

    /// A thread node is the traced process's if its operators name it. Any other goes with the record behind it.
    void placeRoots()
    {
        std::set<std::pair<std::uint64_t, Index>> roots;
        for (OpIndex op{0}; op < m_host.ops.size(); ++op) {
            if (m_host.ops[op].kind == OpKind::Thread)
                roots.emplace(m_host.ops[op].id, m_host.keys[op].thread);
        }
        std::set<std::pair<std::uint64_t, Index>> named;
        for (OpIndex op{0}; op < m_host.ops.size(); ++op) {
            const std::pair parent(m_host.keys[op].parentId, m_host.keys[op].thread);
            if (m_writerOf[op] == traced && roots.contains(parent))
                named.insert(parent);
        }
        bool processSeen = false;
        Index following = 0;
        for (OpIndex op{0}; op < m_host.ops.size(); ++op) {
            const Op& record = m_host.ops[op];
            if (record.kind == OpKind::Process
                    ? !std::exchange(processSeen, true)
                    : record.isRoot() && named.erase({record.id, m_host.keys[op].thread}) > 0)
                m_writerOf[op] = traced;
        }
        for (OpIndex op = m_host.ops.size(); op > 0;) {
            --op;
            if (m_writerOf[op] == none)
                m_writerOf[op] = following;
            else if (m_writerOf[op] != traced)
                following = m_writerOf[op];
        }
    }

    const HostRecords& m_host;
    const HostLinks& m_links;
    std::vector<Index> m_writerOf;
    std::uint64_t m_firstLinked = noId;
    std::uint64_t m_lastLinked = 0;
};

} // namespace

std::vector<Index> separateWriters(const HostRecords& host, const FileReport& file, const HostLinks& links,
                                   LinkFindings& findings, const Progress& progress)
{
    if (!severalWriters(host, file, progress))
        return {};
    Separator separator(host, links);
    std::vector<Index> writers = separator.run();
    findings.processes = std::ranges::max(writers) + 1;
    findings.processGuessed = !separator.hasLinks();
    return writers;
}

} // namespace tracemend
