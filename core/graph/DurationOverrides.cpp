#include "core/graph/DurationOverrides.h"

namespace tracemend {
namespace {

double factorOf(const Op& op, const DurationOverride& change)
{
    return change.recorded > 0 ? static_cast<double>(op.duration) / static_cast<double>(change.recorded) : 1;
}

/// Goes through the nodes of one thread in order, with the overridden operators that are open.
class ThreadOverrides {
public:
    ThreadOverrides(Graph& graph, double hostFactor, std::vector<OpIndex>& unfit)
        : m_graph(graph), m_hostFactor(hostFactor), m_unfit(unfit)
    {
    }

    void beginOp(NodeIndex index, const Op& op, const DurationOverride& change)
    {
        const Node node = m_graph.node(index);
        closeUntil(node.start);
        Open open{node.op, op.start + change.recorded};
        Nanos duration = node.duration + op.duration - change.recorded;
        if (change.whole && change.recorded > 0) {
            open.factor = factorOf(op, change);
            duration = scaled(node.duration, open.factor);
        }
        open.owed = std::max<Nanos>(-duration, 0);
        m_graph.setDuration(index, std::max<Nanos>(duration, 0));
        m_open.push_back(open);
    }

    void addGap(NodeIndex index)
    {
        const Node node = m_graph.node(index);
        closeUntil(node.start);
        if (m_open.empty())
            return m_graph.setDuration(index, scaled(node.duration, m_hostFactor));
        Open& open = m_open.back();
        const Nanos inside = std::min(node.duration, open.end - node.start);
        const Nanos paid = std::min(inside, open.owed);
        open.owed -= paid;
        m_graph.setDuration(index, scaled(node.duration - inside, m_hostFactor) + scaled(inside - paid, open.factor));
    }

    void closeUntil(Nanos time)
    {
        for (; !m_open.empty() && m_open.back().end <= time; m_open.pop_back()) {
            if (m_open.back().owed > microsecond)
                m_unfit.push_back(m_open.back().op);
        }
    }

private:
    struct Open {
        OpIndex op = none;
        Nanos end = 0;
        double factor = 1;
        Nanos owed = 0; ///< How much shorter its later self time has to become.
    };

    Graph& m_graph;
    double m_hostFactor;
    std::vector<OpIndex>& m_unfit;
    std::vector<Open> m_open;
};

} // namespace

std::vector<OpIndex> applyDurationOverrides(Graph& graph, const Repaired& state)
{
    NodeIndex firstOnHost = none;
    for (const auto& [op, change] : state.overridden) {
        const NodeIndex node = graph.nodeOf[op];
        if (node == none)
            continue;
        const Nanos duration = state.ops[op].duration;
        if (!state.ops[op].onDevice() && state.ops[op].timed())
            firstOnHost = std::min(firstOnHost, node);
        else if (change.whole && change.recorded > 0)
            graph.setDuration(node, scaled(graph.node(node).duration, factorOf(state.ops[op], change)));
        else
            graph.setDuration(node, std::max<Nanos>(0, graph.node(node).duration + duration - change.recorded));
    }

    std::vector<OpIndex> unfit;
    std::vector<ThreadOverrides> threads(state.trace.tracks.size(), ThreadOverrides(graph, state.hostFactor, unfit));
    for (NodeIndex index = firstOnHost; index < graph.indexLimit(); ++index) {
        if (!graph.has(index))
            continue;
        const Node& node = graph.node(index);
        if (node.track == none || node.start == noTime || state.trace.tracks[node.track].isStream)
            continue;
        if (node.role == NodeRole::Gap)
            threads[node.track].addGap(index);
        else if (const auto change = state.overridden.find(node.op); change != state.overridden.end())
            threads[node.track].beginOp(index, state.ops[node.op], change->second);
    }
    for (ThreadOverrides& thread : threads)
        thread.closeUntil(maxTime);
    return unfit;
}

} // namespace tracemend
