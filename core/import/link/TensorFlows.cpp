#include "core/import/link/TensorFlows.h"

#include <unordered_map>

namespace tracemend {
namespace {

/// The ops that really move an operator's tensors, later or elsewhere: its kernels, or a Gloo operator.
struct Agents {
    OpIndex first = none;
    OpIndex last = none;
    const Comm* comm = nullptr;
};

/// A part of a storage, with the op that wrote it last.
struct Written {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    OpIndex writer = none;
    bool certain = true; ///< An operator that returns nothing may have written any of its arguments.

    bool overlaps(const TensorUse& use) const { return begin < use.end() && use.begin < end; }
};

class FlowFinder {
public:
    FlowFinder(const Column<TensorUse>& uses, Trace& trace) : m_uses(uses), m_trace(trace), m_ops(trace.ops) {}

    void run(const Progress& progress)
    {
        findAgents();
        if (!markSharedStorages())
            return;
        for (const Index first : listInOrderOfEnds()) {
            progress.check();
            m_shared.clear();
            m_returnsTensors = false;
            for (Index at = first; at < m_uses.size() && m_uses[at].op == m_uses[first].op; ++at) {
                m_returnsTensors |= m_uses[at].isOutput;
                if (isShared(at))
                    m_shared.push_back(m_uses[at]);
            }
            addOperator(m_uses[first].op);
        }
    }

private:
    static constexpr std::size_t storageSlots = std::size_t{1} << 24;

    bool isShared(Index use) const { return m_isShared[m_uses[use].storage % storageSlots]; }

    /// The first use of each operator with a shared storage. The observer writes an operator when it ends, but a tool
    /// may have sorted the records, so the order comes from the times and the ids.
    std::vector<Index> listInOrderOfEnds() const
    {
        struct End {
            Nanos time = noTime;
            std::uint64_t lastId = 0; ///< Of the operator and all that it calls.
        };
        ByOp<End> ends(m_trace.eventOnlyBegin);
        Nanos clock = noTime;
        for (const OpIndex op : m_trace.byId) {
            clock = m_ops[op].timed() ? m_ops[op].start : clock;
            ends[op] = {m_ops[op].timed() ? m_ops[op].end() : clock, m_ops[op].id};
        }
        for (auto op = m_trace.byId.rbegin(); op != m_trace.byId.rend(); ++op) {
            if (const OpIndex parent = m_ops[*op].parent; parent != none && m_ops[parent].track == m_ops[*op].track)
                ends[parent] = {std::max(ends[parent].time, ends[*op].time),
                                std::max(ends[parent].lastId, ends[*op].lastId)};
        }

        std::vector<Index> firsts;
        for (Index at = 0, first = 0; at < m_uses.size(); ++at) {
            first = m_uses[at].op == m_uses[first].op ? first : at;
            if (isShared(at) && (firsts.empty() || firsts.back() != first))
                firsts.push_back(first);
        }
        std::ranges::stable_sort(firsts, {}, [&](Index first) {
            const OpIndex op = m_uses[first].op;
            return std::tuple(ends[op].time, ends[op].lastId, ~m_ops[op].id);
        });
        return firsts;
    }

    void findAgents()
    {
        ByOp<bool> hasTensors(m_trace.deviceBegin);
        for (Index at = 0; at < m_uses.size(); ++at)
            hasTensors[m_uses[at].op] = true;
        // A backend launches inside its annotation, and a compiled graph inside the kernel's own record.
        const auto holderOf = [&](OpIndex op) {
            const OpIndex parent = op == none ? none : m_ops[op].parent;
            return op != none && !hasTensors[op] && parent != none && m_ops[parent].works() ? parent : op;
        };

        m_agentsOf.assign(m_trace.deviceBegin, none);
        for (const Comm& comm : m_trace.comms) {
            const bool runsApart = m_ops[comm.op].onDevice() || m_trace.names.traits(m_ops[comm.op].name).gloo;
            if (runsApart)
                addAgent(comm.call != none && hasTensors[comm.call] ? comm.call : holderOf(m_ops[comm.op].parent),
                         comm.op, &comm);
        }
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op) {
            if (commsOf(m_trace.comms, op).empty())
                addAgent(holderOf(m_ops[op].parent), op, nullptr);
        }
    }

    void addAgent(OpIndex holder, OpIndex op, const Comm* comm)
    {
        if (holder == none || !m_ops[op].timed() || m_ops[op].shadowed)
            return;
        if (m_agentsOf[holder] == none) {
            m_agentsOf[holder] = static_cast<Index>(m_agents.size());
            m_agents.push_back({op, op, comm});
        }
        Agents& agents = m_agents[m_agentsOf[holder]];
        if (m_ops[op].start < m_ops[agents.first].start)
            agents.first = op;
        if (m_ops[op].end() > m_ops[agents.last].end())
            agents.last = op;
    }

    /// Only a storage that is used outside the busiest stream can give an edge. Says whether there is any.
    bool markSharedStorages()
    {
        ByTrack<Index> load(m_trace.tracks.size());
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op)
            ++load[m_ops[op].track];
        const bool anyDevice = m_trace.deviceBegin < m_ops.size();
        const TrackIndex busiest = anyDevice ? TrackIndex(std::ranges::max_element(load) - load.begin()) : none;

        for (Index at = 0; at < m_uses.size(); ++at) {
            const Index agents = m_agentsOf[m_uses[at].op];
            if (agents == none || m_ops[m_agents[agents].last].track == busiest)
                continue;
            m_isShared.resize(storageSlots);
            m_isShared[m_uses[at].storage % storageSlots] = true;
        }
        return !m_isShared.empty();
    }

    void addOperator(OpIndex index)
    {
        const Op& op = m_ops[index];
        const NameTraits traits = m_trace.names.traits(op.name);
        if (op.foreign || op.shadowed || traits.gloo)
            return;
        const Agents* agents = m_agentsOf[index] == none ? nullptr : &m_agents[m_agentsOf[index]];
        for (const TensorUse& use : m_shared) {
            if (use.isInput && !traits.allocates)
                read(use, index, agents);
        }
        for (const TensorUse& use : m_shared) {
            // The id of a storage is its address, which is used again once it has been freed.
            if (use.isOutput && traits.allocates)
                m_written.erase(use.storage);
            else if (agents)
                write(use, *agents);
            else if (use.isOutput)
                std::erase_if(m_written[use.storage],
                              [&](const Written& part) { return part.overlaps(use) && isOverOnHost(part, op); });
        }
    }

    /// Whether Gloo had finished a write when an operator began.
    bool isOverOnHost(const Written& part, const Op& op) const
    {
        return !m_ops[part.writer].onDevice() && op.timed() && m_ops[part.writer].end() <= op.start;
    }

    /// Whether an operator computes with an all-reduce's result, which it cannot do before that is there.
    bool provesItOver(const Written& part, const Op& reader) const
    {
        const Op& writer = m_ops[part.writer];
        if (writer.onDevice() || writer.parent == none || !reader.timed() || !m_trace.names.traits(reader.name).aten)
            return false;
        const Op& call = m_ops[writer.parent];
        const bool isAllReduce = commsOf(m_trace.comms, part.writer).front().type == CommType::AllReduce;
        return isAllReduce && reader.track == call.track && reader.start >= call.end() && reader.start > writer.start;
    }

    void read(const TensorUse& use, OpIndex reader, const Agents* agents)
    {
        const auto parts = m_written.find(use.storage);
        if (parts == m_written.end())
            return;
        for (const Written& part : parts->second) {
            if (!part.overlaps(use) || !m_ops[part.writer].onDevice() || !agents || !m_ops[agents->first].onDevice())
                continue;
            if (part.certain || agents->comm)
                addDeviceFlow(part.writer, agents->first);
        }
        std::erase_if(parts->second, [&](const Written& part) {
            const bool isRead =
                part.overlaps(use) && (isOverOnHost(part, m_ops[reader]) || provesItOver(part, m_ops[reader]));
            if (isRead)
                m_trace.tensorFlows.emplace_back(part.writer, reader);
            return isRead;
        });
    }

    /// A stream that follows an op already follows all that ran before it.
    void addDeviceFlow(OpIndex writer, OpIndex reader)
    {
        const Op& from = m_ops[writer];
        const Op& to = m_ops[reader];
        if (from.track == to.track || from.end() > to.start + 2 * microsecond)
            return;
        const auto [followed, isFirst] = m_followed.try_emplace({from.track, to.track}, m_trace.tensorFlows.size());
        if (!isFirst) {
            auto& [lastWriter, lastReader] = m_trace.tensorFlows[followed->second];
            if (m_ops[lastWriter].start >= from.start && m_ops[lastReader].start <= to.start)
                return;
            if (lastReader == reader) {
                lastWriter = writer;
                return;
            }
        }
        followed->second = m_trace.tensorFlows.size();
        m_trace.tensorFlows.emplace_back(writer, reader);
    }

    void write(const TensorUse& use, const Agents& agents)
    {
        // A collective's first argument is its output, whether it returns that or not.
        const bool isFilled = agents.comm && use.inFirstArgument && agents.comm->type != CommType::Send &&
                              (!m_returnsTensors || m_trace.names.traits(m_ops[use.op].name).commCall);
        const bool certain = use.isOutput || isFilled;
        if (!certain && (agents.comm || m_returnsTensors))
            return;

        std::vector<Written>& parts = m_written[use.storage];
        if (certain)
            std::erase_if(parts, [&](const Written& part) { return use.begin <= part.begin && part.end <= use.end(); });
        else
            std::erase_if(parts, [&](const Written& part) { return !part.certain && part.overlaps(use); });
        constexpr std::size_t mostParts = 256;
        if (parts.size() == mostParts)
            parts.erase(parts.begin());
        parts.push_back({use.begin, use.end(), agents.last, certain});
    }

    const Column<TensorUse>& m_uses;
    Trace& m_trace;
    const OpRows& m_ops;
    ByOp<Index> m_agentsOf;
    std::vector<Agents> m_agents;
    std::vector<bool> m_isShared;
    std::unordered_map<std::uint32_t, std::vector<Written>> m_written;
    std::map<std::pair<TrackIndex, TrackIndex>, std::size_t> m_followed; ///< The last flow between two streams.

    // Of the current operator.
    std::vector<TensorUse> m_shared;
    bool m_returnsTensors = false;
};

} // namespace

void findTensorFlows(const Column<TensorUse>& uses, Trace& trace, const Progress& progress)
{
    trace.traits.knowsTensors = trace.traits.isPair && !uses.empty();
    if (trace.traits.knowsTensors)
        FlowFinder(uses, trace).run(progress);
}

} // namespace tracemend
