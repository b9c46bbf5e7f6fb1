#include "core/import/index/PartReader.h"

#include "core/import/read/DeviceReader.h"

#include <unordered_set>

namespace tracemend {
namespace {

// The index says only which blocks may matter. So each reader parses those, looks at what they hold, and goes on with
// more blocks if that needs any: a caller's record, or a kernel that ran long after its launch. Then it drops the
// records that merely shared a block with the wanted ones.

using Block = FileIndex::Block;

/// The marks at which the reading begins and ends. Null stands for an end of the capture.
std::pair<const Excerpt::Mark*, const Excerpt::Mark*> boundsOf(const Excerpt& excerpt)
{
    const Index before = excerpt.closes ? 2 : 1;
    const std::size_t end = std::size_t{excerpt.last} + 2;
    return {excerpt.first > before ? &excerpt.marks[excerpt.first - before] : nullptr,
            end < excerpt.marks.size() ? &excerpt.marks[end] : nullptr};
}

class BlockChoice {
public:
    explicit BlockChoice(const FileIndex& index) : m_index(index), m_isChosen(index.blocks.size())
    {
        add([](const Block& block) { return block.isAlwaysNeeded; });
    }

    /// Says whether any block is new.
    template <typename IsWanted>
    bool add(IsWanted isWanted)
    {
        bool anyNew = false;
        for (std::size_t at = 0; at < m_isChosen.size(); ++at) {
            if (!m_isChosen[at] && isWanted(m_index.blocks[at]))
                anyNew = m_isChosen[at] = true;
        }
        return anyNew;
    }

    bool isChosen(std::size_t block) const { return m_isChosen[block]; }

    std::shared_ptr<const FilePart> part() const
    {
        FilePart part{{}, m_index.fingerprint};
        for (std::size_t at = 0; at < m_isChosen.size(); ++at) {
            if (m_isChosen[at])
                part.blocks.emplace_back(m_index.blocks[at].offset, m_index.blocks[at].size);
        }
        return std::make_shared<const FilePart>(std::move(part));
    }

private:
    const FileIndex& m_index;
    std::vector<bool> m_isChosen;
};

/// The ids of the callers that began before `firstId`, of the records from there up to `endId`. Some may have no
/// record.
std::set<std::uint64_t> findEarlierCallers(const HostRecords& records, std::uint64_t firstId, std::uint64_t endId)
{
    std::unordered_map<std::uint64_t, std::uint64_t> parentOfEarlier;
    for (OpIndex op{0}; op < records.ops.size(); ++op) {
        if (records.ops[op].id < firstId)
            parentOfEarlier[records.ops[op].id] = records.keys[op].parentId;
    }
    std::set<std::uint64_t> callers;
    for (OpIndex op{0}; op < records.ops.size(); ++op) {
        if (records.ops[op].id < firstId || records.ops[op].id >= endId)
            continue;
        for (std::uint64_t id = records.keys[op].parentId;
             id < firstId && callers.insert(id).second && parentOfEarlier.contains(id);)
            id = parentOfEarlier[id];
    }
    return callers;
}

template <typename IsKept>
HostRecords keepRecords(const HostRecords& all, IsKept isKept)
{
    HostRecords kept{.anyTensorOnDevice = all.anyTensorOnDevice};
    ByOp<OpIndex> newRow(all.ops.size(), none);
    for (OpIndex op{0}; op < all.ops.size(); ++op) {
        if (!isKept(all.ops[op]))
            continue;
        newRow[op] = kept.ops.append(all.ops[op]);
        kept.keys.append(all.keys[op]);
    }
    for (Index at = 0; at < all.tensors.size(); ++at) {
        TensorUse use = all.tensors[at];
        use.op = newRow[use.op];
        if (use.op != none)
            kept.tensors.append(use);
    }
    return kept;
}

template <typename Row, typename IsKept>
void keepRows(Column<Row>& table, IsKept isKept)
{
    Column<Row> kept;
    for (Index row = 0; row < table.size(); ++row) {
        if (Row copy = table[row]; isKept(copy))
            kept.append(copy);
    }
    table = std::move(kept);
}

class DevicePartReader {
public:
    DevicePartReader(Trace& trace, Progress& progress)
        : m_trace(trace), m_progress(progress), m_index(trace.excerpt.value().index->device), m_blocks(m_index)
    {
        const auto [first, end] = boundsOf(*trace.excerpt);
        m_begin = first ? first->begin : noTime;
        m_end = end ? end->begin : maxTime;
    }

    DeviceEvents run()
    {
        // The device is most often less than these iterations behind, which then saves a second reading.
        const Nanos firstMark = std::max(m_begin, m_trace.excerpt->marks.front().begin);
        addBlocksBetween(m_begin, addTime(m_end, m_end / 2 - firstMark / 2));
        do {
            m_trace.deviceFiles.front().part = m_blocks.part();
            m_events = readDeviceEvents(m_trace.deviceFiles, m_trace.names, m_progress);
        } while (addNeededBlocks());
        dropTheRest();
        return std::move(m_events);
    }

private:
    bool isInside(Nanos time) const { return time >= m_begin && time < m_end; }
    bool wasLaunchedInside(const Event& event) const
    {
        const auto key = static_cast<std::int64_t>(event.key);
        return key > 0 ? m_correlations.overlaps(key, key) : isInside(event.start);
    }

    bool addBlocksBetween(Nanos begin, Nanos end)
    {
        return m_blocks.add([&](const Block& block) {
            return block.starts.overlaps(begin / microsecond - block.longest - 2, end / microsecond + 1);
        });
    }

    bool addNeededBlocks()
    {
        // At an end of the capture, all that lies beyond the calls belongs to the part.
        m_correlations = {};
        if (m_begin == noTime)
            m_correlations.add(0);
        if (m_end == maxTime)
            m_correlations.add(std::numeric_limits<std::int64_t>::max());
        for (Index row = 0; row < m_events.calls.size(); ++row) {
            if (const Event& call = m_events.calls[row];
                isInside(call.start) && call.start != noTime && static_cast<std::int64_t>(call.key) > 0)
                m_correlations.add(static_cast<std::int64_t>(call.key));
        }
        bool anyNew = m_blocks.add(
            [this](const Block& block) { return block.ids.overlaps(m_correlations.least, m_correlations.greatest); });

        Nanos lastStart = m_begin;
        for (Index row = 0; row < m_events.deviceOps.size(); ++row) {
            if (wasLaunchedInside(m_events.deviceOps[row]))
                lastStart = std::max(lastStart, m_events.deviceOps[row].start);
        }
        anyNew = addBlocksBetween(m_begin, lastStart) || anyNew;

        // With no host trace, the operators and their threads are numbered as they began. So each thread's first stays.
        m_firstOfThread.clear();
        for (Index row = 0; !m_trace.hostFile && row < m_events.operators.size(); ++row) {
            const Event& event = m_events.operators[row];
            const auto [first, isNew] = m_firstOfThread.try_emplace(event.track, event);
            if (std::pair(event.start, -event.duration) < std::pair(first->second.start, -first->second.duration))
                first->second = event;
        }
        for (const auto& [track, first] : m_firstOfThread) {
            const std::int64_t micros = first.start / microsecond;
            anyNew = m_blocks.add([&](const Block& block) {
                return block.operators > 0 && block.starts.overlaps(micros, micros);
            }) || anyNew;
        }
        return anyNew;
    }

    void dropTheRest()
    {
        auto& skipped = m_events.skippedOperators;
        for (std::size_t at = 0; at < m_index.blocks.size(); ++at) {
            if (const Block& block = m_index.blocks[at]; !m_blocks.isChosen(at) && block.operators > 0)
                skipped.emplace_back(std::min(block.starts.greatest, maxTime / microsecond) * microsecond,
                                     block.operators);
        }
        const auto reachesInside = [this](const auto& slice) {
            return slice.start < m_end && (slice.start >= m_begin || slice.start + slice.duration > m_begin);
        };
        keepRows(m_events.operators, [&](const Event& event) {
            const auto first = m_firstOfThread.find(event.track);
            const bool isKept =
                reachesInside(event) || (first != m_firstOfThread.end() && first->second.place == event.place);
            if (!isKept)
                skipped.emplace_back(event.start, 1);
            return isKept;
        });
        std::ranges::sort(skipped);
        for (std::size_t at = 1; at < skipped.size(); ++at)
            skipped[at].second += skipped[at - 1].second;

        keepRows(m_events.frames, reachesInside);
        const auto belongs = [this](const Event& event) { return isInside(event.start) || wasLaunchedInside(event); };
        keepRows(m_events.calls, belongs);
        std::erase_if(m_events.flows, [this](const Event& flow) { return !wasLaunchedInside(flow); });
        keepRows(m_events.deviceOps, [this](Event& event) {
            const bool isEarlier =
                event.key != noId && event.key > 0 && static_cast<std::int64_t>(event.key) < m_correlations.least;
            event.context = isEarlier && event.start != noTime && event.end() > m_begin;
            return event.context || wasLaunchedInside(event);
        });
    }

    Trace& m_trace;
    Progress& m_progress;
    const FileIndex& m_index;
    BlockChoice m_blocks;
    Nanos m_begin;
    Nanos m_end;
    DeviceEvents m_events;
    NumberRange m_correlations; ///< Of the calls that began inside.
    std::map<TrackIndex, Event> m_firstOfThread;
};

} // namespace

HostRecords readHostPart(Trace& trace, Progress& progress)
{
    const auto [first, end] = boundsOf(trace.excerpt.value());
    const std::uint64_t firstId = first ? first->id : 0;
    const std::uint64_t endId = end ? end->id : std::numeric_limits<std::int64_t>::max();
    BlockChoice blocks(trace.excerpt->index->host);
    blocks.add([&](const Block& block) {
        return block.ids.overlaps(static_cast<std::int64_t>(firstId), static_cast<std::int64_t>(endId));
    });
    for (;;) {
        trace.hostFile->part = blocks.part();
        const HostRecords records = readHostRecords(*trace.hostFile, false, trace.names, progress);
        const std::set<std::uint64_t> callers = findEarlierCallers(records, firstId, endId);
        std::set<std::uint64_t> absent = callers;
        for (OpIndex op{0}; op < records.ops.size(); ++op)
            absent.erase(records.ops[op].id);
        const auto mayHoldAbsent = [&](const Block& block) {
            const auto next = absent.lower_bound(static_cast<std::uint64_t>(block.ids.least));
            return next != absent.end() && std::cmp_less_equal(*next, block.ids.greatest);
        };
        if (!blocks.add(mayHoldAbsent))
            return keepRecords(records, [&](const Op& op) {
                return (op.id >= firstId && op.id < endId) || op.kind != OpKind::Operator || callers.contains(op.id);
            });
    }
}

DeviceEvents readDevicePart(Trace& trace, Progress& progress)
{
    return DevicePartReader(trace, progress).run();
}

} // namespace tracemend
