#include "core/target/DropHost.h"

namespace tracemend {
namespace {

// Depending on a node that is dropped means depending on the latest kept nodes behind it, which we call its frontier:
//
//   thread     launch --> synchronize --> launch
//   stream 7       \[gemm]/                  |         "copy" follows "gemm"
//   stream 8                                 \[copy]
//
// Most host nodes have the frontier of the node before them, so frontiers are stored once and shared.
class HostDropper {
public:
    explicit HostDropper(const ExportGraph& graph) : m_graph(graph), m_kept(graph.withoutNodes()) {}

    ExportGraph run(const Progress& progress)
    {
        for (Index position = 0; position < m_graph.size(); ++position) {
            progress.check();
            const ExportNode& node = m_graph.nodes[position];
            if ((node.onHost && !node.communicates) || node.type == EtNodeType::Metadata)
                drop(position);
            else
                keep(position);
        }
        m_kept.isWithoutHost = true;
        m_kept.count("host nodes are left out, with the order through them kept", m_graph.size() - m_kept.size());
        m_kept.count("an edge is added for an order that went through the host", m_addedEdges);
        return std::move(m_kept);
    }

private:
    /// Positions in the new graph, the latest first. None of them follows another directly.
    using Frontier = std::vector<Index>;

    /// `none` for a host node, and for a part of a batch, since the parts run side by side.
    TrackIndex streamOf(const ExportNode& node) const
    {
        const Node& source = m_graph.sourceOf(node);
        const std::optional<StoredGraph>& stored = m_graph.model->trace->graph;
        const bool inStream = stored ? stored->nodes[source.op].inStream : source.role != NodeRole::CommPart;
        return inStream && !node.onHost ? source.track : none;
    }

    bool implies(Index later, Index earlier) const
    {
        const auto isEarlier = [earlier](ExportInput input) { return input.from == earlier; };
        const bool sameStream = m_streams[later] != none && m_streams[later] == m_streams[earlier];
        return sameStream || std::ranges::any_of(m_kept.inputsOf(later), isEarlier);
    }

    Index frontierBehind(Index position)
    {
        std::vector<Index> sources;
        for (const ExportInput input : m_graph.inputsOf(position)) {
            const Index source = m_frontierOf[input.from];
            if (source != 0 && (sources.empty() || sources.back() != source))
                sources.push_back(source);
        }
        if (sources.size() < 2)
            return sources.empty() ? 0 : sources[0];

        Frontier all;
        for (const Index source : sources)
            all.insert(all.end(), m_frontiers[source].begin(), m_frontiers[source].end());
        std::ranges::sort(all, std::greater());
        all.erase(std::unique(all.begin(), all.end()), all.end());
        Frontier merged;
        for (const Index node : all) {
            if (std::ranges::none_of(merged, [&](Index later) { return implies(later, node); }))
                merged.push_back(node);
        }
        for (const Index source : sources) {
            if (m_frontiers[source] == merged)
                return source;
        }
        return store(std::move(merged));
    }

    Index store(Frontier frontier)
    {
        m_frontiers.push_back(std::move(frontier));
        return static_cast<Index>(m_frontiers.size() - 1);
    }

    void drop(Index position)
    {
        m_frontierOf.push_back(frontierBehind(position));
        const Node& source = m_graph.sourceOf(m_graph.nodes[position]);
        if (m_graph.nodes[position].repetition == 0 && source.role == NodeRole::Op &&
            isOperator(m_graph.model->state.ops[source.op]))
            ++m_kept.droppedOperators;
    }

    void keep(Index position)
    {
        Frontier follows = m_frontiers[frontierBehind(position)];
        const TrackIndex stream = streamOf(m_graph.nodes[position]);
        if (stream != none) {
            const auto [last, isFirst] = m_lastInStream.try_emplace(stream, m_kept.size());
            if (!isFirst && std::ranges::count(follows, last->second) == 0)
                follows.push_back(last->second);
            last->second = m_kept.size();
        }
        std::vector<ExportInput> inputs;
        for (auto from = follows.rbegin(); from != follows.rend(); ++from) {
            const auto isThatEdge = [&](ExportInput input) { return input.from == m_oldPositions[*from]; };
            if (std::ranges::none_of(m_graph.inputsOf(position), isThatEdge))
                ++m_addedEdges;
            inputs.push_back({*from});
        }
        m_frontierOf.push_back(store({m_kept.add(m_graph.nodes[position], inputs)}));
        m_streams.push_back(stream);
        m_oldPositions.push_back(position);
    }

    const ExportGraph& m_graph;
    ExportGraph m_kept;
    std::vector<Index> m_frontierOf; ///< By old position.
    std::vector<Frontier> m_frontiers{{}};
    std::vector<TrackIndex> m_streams; ///< By new position,
    std::vector<Index> m_oldPositions; ///< as is this.
    std::map<TrackIndex, Index> m_lastInStream;
    std::size_t m_addedEdges = 0;
};

} // namespace

ExportGraph withoutHost(const ExportGraph& graph, const Progress& progress)
{
    return HostDropper(graph).run(progress);
}

} // namespace tracemend
