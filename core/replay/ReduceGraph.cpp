#include "core/replay/ReduceGraph.h"

namespace tracemend {
namespace {

// Between two transfers, a rank's graph only adds durations and takes maxima. So the end of any node is the latest of
// "the end of some earlier transfer, plus a fixed time". We call that list the node's frontier:
//
//   [all-reduce A]--[3 ms]--+
//                           +--[1 ms]      frontier: A + 4 ms, B + 6 ms
//   [all-reduce B]--[5 ms]--+
//
// One pass in the order of the export merges the frontiers of each node's inputs, and adds its duration. A transfer
// becomes a point of the reduced graph, with its frontier as the inputs. So does any frontier that grows long, which
// keeps the pass linear. A frontier is kept only until its last reader has been seen.
using Frontier = std::vector<ReducedGraph::Input>;

class Reducer {
public:
    Reducer(const Model& model, const std::vector<Comm>& comms, ReducedGraph& reduced)
        : m_model(model), m_graph(model.graph), m_comms(comms), m_reduced(reduced), m_readers(m_graph.indexLimit()),
          m_slotOf(m_graph.indexLimit(), none)
    {
        for (Index at = 0; at < comms.size(); ++at)
            m_nextCommOf.try_emplace(comms[at].op, at);
    }

    void run(const Progress& progress)
    {
        m_graph.forEachNode([this](NodeIndex, const Node&, std::span<const Edge> edges) {
            for (const Edge& edge : edges)
                ++m_readers[edge.from];
        });
        m_graph.forEachNodeInOrder([&](NodeIndex index, const Node& node, std::span<const Edge> edges) {
            progress.check();
            add(index, node, edges);
        });
        addPoint(m_last, none);
    }

private:
    static void merge(Frontier& into, const Frontier& other)
    {
        for (const ReducedGraph::Input& input : other) {
            const auto known = std::ranges::find(into, input.from, &ReducedGraph::Input::from);
            if (known == into.end())
                into.push_back(input);
            else
                std::ranges::transform(known->delays, input.delays, known->delays.begin(),
                                       [](Nanos a, Nanos b) { return std::max(a, b); });
        }
    }

    /// Makes a point that follows a frontier, which then is that point alone.
    void addPoint(Frontier& frontier, Index comm)
    {
        m_reduced.points.push_back({comm, static_cast<Index>(m_reduced.inputs.size())});
        m_reduced.inputs.insert(m_reduced.inputs.end(), frontier.begin(), frontier.end());
        frontier.assign(1, {static_cast<Index>(m_reduced.points.size() - 1)});
    }

    static constexpr std::size_t mostInputs = 6;

    void keepSmall(Frontier& frontier)
    {
        if (frontier.size() > mostInputs)
            addPoint(frontier, none);
    }

    void add(NodeIndex index, const Node& node, std::span<const Edge> edges)
    {
        m_frontier.clear();
        if (edges.empty())
            m_frontier.push_back({0});
        for (const Edge& edge : edges) {
            // A long frontier becomes a point where it is kept, or each node that follows it would need a point of its
            // own.
            Frontier& input = m_slots[m_slotOf[edge.from]];
            if (input.size() > mostInputs / 2 && m_readers[edge.from] > 1)
                addPoint(input, none);
            merge(m_frontier, input);
            keepSmall(m_frontier);
            if (--m_readers[edge.from] == 0)
                m_freeSlots.push_back(m_slotOf[edge.from]);
        }

        if (const Index comm = commOf(node); comm != none) {
            addPoint(m_frontier, comm);
            m_reduced.transfers[comm] = transferOf(index, node, m_frontier[0].from);
        } else {
            const std::array<Nanos, 3> durations = durationsOf(node);
            for (ReducedGraph::Input& input : m_frontier)
                std::ranges::transform(input.delays, durations, input.delays.begin(), addTime);
        }

        if (m_readers[index] > 0)
            return store(index);
        merge(m_last, m_frontier);
        keepSmall(m_last);
    }

    /// As it is, with a faster host, and with faster compute. What precedes the first step stays as it is.
    std::array<Nanos, 3> durationsOf(const Node& node) const
    {
        const bool isInStep = node.track != none && node.op != none && m_model.iterationOf(node.op) != none;
        const bool onHost = isInStep && !m_model.trace->tracks[node.track].isStream;
        const bool computes = isInStep && !onHost && node.role == NodeRole::Op && m_model.state.ops[node.op].onDevice();
        return {node.duration, node.duration / (onHost ? 2 : 1), node.duration / (computes ? 2 : 1)};
    }

    /// Only the frontiers that a later node will read are kept.
    void store(NodeIndex index)
    {
        if (m_freeSlots.empty()) {
            m_freeSlots.push_back(static_cast<Index>(m_slots.size()));
            m_slots.emplace_back();
        }
        m_slotOf[index] = m_freeSlots.back();
        m_freeSlots.pop_back();
        std::swap(m_slots[m_slotOf[index]], m_frontier);
    }

    /// The parts of a batch come in the order of their comms, and before their op.
    Index commOf(const Node& node)
    {
        const bool isOp = node.role == NodeRole::Op || node.role == NodeRole::CommPart;
        const auto next = isOp ? m_nextCommOf.find(node.op) : m_nextCommOf.end();
        return next == m_nextCommOf.end() ? none : next->second++;
    }

    ReducedGraph::Transfer transferOf(NodeIndex index, const Node& node, Index point) const
    {
        const Op& op = m_model.recorded().ops[node.op];
        ReducedGraph::Transfer transfer{.point = point, .node = index, .duration = node.duration};
        const auto change = m_model.state.overridden.find(node.op);
        if (change != m_model.state.overridden.end() && change->second.factor)
            transfer.factor = *change->second.factor;
        else if (op.duration > 0)
            transfer.factor =
                static_cast<double>(m_model.state.ops[node.op].duration) / static_cast<double>(op.duration);
        if (!op.timed())
            return transfer;
        // Gloo begins the event of a send or a receive only once it has posted it.
        const Op* call =
            op.parent != none && m_model.state.traits(node.op).glooTransfer ? &m_model.state.ops[op.parent] : nullptr;
        const bool isItsCall = call && call->timed() && m_model.state.traits(op.parent).commCall;
        transfer.start = op.start;
        transfer.posted = isItsCall ? std::min(call->start, op.start) : op.start;
        transfer.end = op.end();
        transfer.busyUntil = op.onDevice() ? op.end() : op.start + m_model.recordedDuration(index);
        return transfer;
    }

    const Model& m_model;
    const Graph& m_graph;
    const std::vector<Comm>& m_comms;
    ReducedGraph& m_reduced;
    ByNode<Index> m_readers; ///< How many nodes still depend on it.
    ByNode<Index> m_slotOf;
    std::vector<Frontier> m_slots;
    std::vector<Index> m_freeSlots;
    Frontier m_frontier;
    Frontier m_last; ///< Of all the nodes that nothing follows.
    std::map<OpIndex, Index> m_nextCommOf;
};

} // namespace

ReducedGraph reduceGraph(const Model& model, const std::vector<Comm>& comms, const Progress& progress)
{
    ReducedGraph reduced{.baseTime = model.trace->baseTime, .begin = model.graph.begin};
    if (model.graph.cyclic())
        return reduced;
    reduced.points.emplace_back();
    reduced.transfers.resize(comms.size());
    Reducer(model, comms, reduced).run(progress);
    return reduced;
}

} // namespace tracemend
