#include "core/target/Repeat.h"

#include "core/base/Assert.h"

namespace tracemend {
namespace {

class Repeater {
public:
    explicit Repeater(const ExportGraph& graph)
        : m_graph(graph), m_model(*graph.model), m_result(graph), m_latest(graph.size())
    {
        for (Index position = 0; position < graph.size(); ++position) {
            m_latest[position] = position;
            if (const Node& node = sourceAt(position); isBacklog(m_model, node))
                m_backlogEnd = std::max(m_backlogEnd, node.start + node.duration);
        }
    }

    void addCopy(int repetition, const Progress& progress)
    {
        std::map<TrackIndex, Index> lastBefore;
        for (Index position = 0; position < m_graph.size(); ++position) {
            if (repeats(position))
                lastBefore[sourceAt(position).track] = m_latest[position];
        }
        for (Index position = 0; position < m_graph.size(); ++position) {
            progress.check();
            if (!repeats(position))
                continue;
            std::vector<ExportInput> inputs;
            if (const auto last = lastBefore.extract(sourceAt(position).track))
                inputs.push_back({last.mapped()});
            for (const ExportInput input : m_graph.inputsOf(position))
                inputs.push_back({m_latest[input.from], input.control, input.data});
            m_latest[position] = m_result.add(copyOf(position, repetition), inputs);
        }
    }

    ExportGraph take() { return std::move(m_result); }

private:
    const Node& sourceAt(Index position) const { return m_graph.sourceOf(m_graph.nodes[position]); }

    bool repeats(Index position) const
    {
        const Node& node = sourceAt(position);
        const bool isRoot = node.role == NodeRole::Op && m_model.state.ops[node.op].isRoot();
        return !isRoot && !m_graph.listsGroups(m_graph.nodes[position]);
    }

    ExportNode copyOf(Index position, int repetition)
    {
        ExportNode node = m_graph.nodes[position];
        node.repetition = static_cast<std::uint16_t>(repetition);
        if (const Index change = std::exchange(node.change, none); change != none)
            m_result.changeOf(node) = m_graph.changes[change];
        m_result.mark(node, "the kept iterations are repeated");
        const Node& source = sourceAt(position);
        const bool waitsForBacklog = !node.onHost && source.start < m_backlogEnd && isGap(m_model, source);
        if (isBacklog(m_model, source) || waitsForBacklog)
            node.retime(std::max<Nanos>(source.start + source.duration - m_backlogEnd, 0));
        return node;
    }

    const ExportGraph& m_graph;
    const Model& m_model;
    ExportGraph m_result;
    std::vector<Index> m_latest; ///< By position: its latest copy.
    Nanos m_backlogEnd = noTime;
};

} // namespace

ExportGraph repeated(const ExportGraph& graph, int times, Nanos period, const Progress& progress)
{
    TRACEMEND_ASSERT(times <= mostRepetitions);
    Repeater repeater(graph);
    for (int repetition = 1; repetition < times; ++repetition)
        repeater.addCopy(repetition, progress);
    ExportGraph result = repeater.take();
    result.period = period;
    return result;
}

} // namespace tracemend
