#include "core/target/ExportGraph.h"

#include "core/base/Assert.h"

namespace tracemend {
namespace {

class PlainExporter {
public:
    explicit PlainExporter(const Model& model)
        : m_model(model), m_graph(model.graph), m_communicates(model.state.communicatingOps()),
          m_remainders(model.trace->tracks.size() + 1), m_export{.model = &model, .rank = model.trace->rank}
    {
    }

    ExportGraph run(const Progress& progress)
    {
        m_export.nodes.reserve(m_graph.size());
        std::size_t edges = 0;
        for (Index page = 0; page < m_graph.pageCount(); ++page)
            edges += m_graph.edgesOfPage(page).all.size();
        m_export.inputs.reserve(edges + m_graph.size() / 4);
        m_graph.forEachNodeInOrder([&](NodeIndex index, const Node& node, std::span<const Edge> inputs) {
            progress.check();
            listInputs(node, inputs);
            m_export.add(nodeOf(index, node), m_inputs);
        });
        return std::move(m_export);
    }

private:
    void listInputs(const Node& node, std::span<const Edge> edges)
    {
        m_inputs.clear();
        for (const Edge& edge : edges)
            m_inputs.push_back({m_graph.positionOf(edge.from), edge.control, edge.data});
        if (const OpIndex continued = operatorAround(m_model, node); continued != none) {
            // A repair may have cut the chain from the operator to this node.
            if (const Index position = m_graph.positionOf(m_graph.nodeOf[continued]); position < m_export.size())
                m_inputs.push_back({position, true, false});
        }
        std::ranges::sort(m_inputs, {}, [](ExportInput input) -> Index { return input.from; });
    }

    ExportNode nodeOf(NodeIndex index, const Node& node)
    {
        const bool isOp = node.role == NodeRole::Op || node.role == NodeRole::CommPart;
        ExportNode made{.duration = node.duration, .source = index, .communicates = isOp && m_communicates[node.op]};
        if (m_model.trace->graph)
            takeStored(node, made);
        else
            takeRecorded(node, made);
        if (made.communicates)
            made.type = nodeTypeOf(commOfNode(m_model, node));
        return made;
    }

    void takeStored(const Node& node, ExportNode& made) const
    {
        const StoredNode stored = m_model.trace->graph->nodes[node.op];
        made.type = stored.type >= EtNodeType::Send ? EtNodeType::Compute : stored.type;
        made.onHost = stored.onHost;
        if (node.duration == m_model.trace->ops[node.op].duration)
            made.rounding = stored.rounding;
    }

    void takeRecorded(const Node& node, ExportNode& made)
    {
        if (node.role == NodeRole::Op && m_model.state.ops[node.op].kind == OpKind::GroupInit)
            made.type = EtNodeType::Metadata;
        made.onHost = node.track == none || !m_model.trace->tracks[node.track].isStream;
        Nanos& remainder = m_remainders[std::min<std::size_t>(node.track, m_remainders.size() - 1)];
        const std::int64_t micros = nearestMicros(node.duration + remainder);
        remainder += node.duration - micros * microsecond;
        made.rounding = static_cast<std::int8_t>(micros - nearestMicros(node.duration));
    }

    const Model& m_model;
    const Graph& m_graph;
    ByOp<bool> m_communicates;
    std::vector<Nanos> m_remainders; ///< By track, and one for the nodes with none.
    std::vector<ExportInput> m_inputs;
    ExportGraph m_export;
};

} // namespace

bool ExportGraph::listsGroups(const ExportNode& node) const
{
    return node.source != none && sourceOf(node).role == NodeRole::Op &&
           model->state.ops[sourceOf(node).op].kind == OpKind::GroupInit;
}

std::span<const ExportInput> ExportGraph::inputsOf(Index position) const
{
    const std::size_t end = position + 1 < size() ? nodes[position + 1].firstInput : inputs.size();
    return std::span(inputs).first(end).subspan(nodes[position].firstInput);
}

std::uint64_t ExportGraph::idOf(Index position) const
{
    if (nodes.back().repetition > 0)
        return position;
    const Graph& graph = model->graph;
    // An ET keeps its ids, unless a dependency would come after its node.
    const bool keepsIds = model->trace->graph && !graph.reordered();
    const auto idOfSource = [&](NodeIndex source) -> std::uint64_t {
        return keepsIds ? model->state.ops[graph.node(source).op].id : graph.positionOf(source);
    };
    if (nodes[position].source != none)
        return idOfSource(nodes[position].source);
    return idOfSource(graph.nodesAt(graph.size() - 1, graph.size()).front()) + 1;
}

Index ExportGraph::add(ExportNode node, std::span<const ExportInput> itsInputs)
{
    constexpr Index mostNodes = Index{1} << 30;
    if (size() == mostNodes)
        throw Failure("the export has more than a billion nodes, which is the limit");
    TRACEMEND_ASSERT(std::ranges::all_of(itsInputs, [this](ExportInput input) { return input.from < size(); }));
    node.firstInput = static_cast<Index>(inputs.size());
    inputs.insert(inputs.end(), itsInputs.begin(), itsInputs.end());
    nodes.push_back(node);
    return size() - 1;
}

ExportGraph ExportGraph::withoutNodes() const
{
    return {model, rank, resizedTo, forAstraSim, isWithoutHost, period,
            {},    {},   changes,   comms,       adaptations,   droppedOperators};
}

NodeChange& ExportGraph::changeOf(ExportNode& node)
{
    if (node.change == none) {
        node.change = static_cast<Index>(changes.size());
        changes.emplace_back();
    }
    return changes[node.change];
}

void ExportGraph::mark(ExportNode& node, const std::string& reason)
{
    count(reason);
    std::string& reasons = changeOf(node).reasons;
    reasons += reasons.empty() ? reason : "; " + reason;
}

void ExportGraph::count(const std::string& reason, std::size_t times)
{
    if (times > 0)
        adaptations[reason] += times;
}

ExportGraph plainExport(const Model& model, const Progress& progress)
{
    TRACEMEND_ASSERT(!model.graph.cyclic());
    return PlainExporter(model).run(progress);
}

EtNodeType nodeTypeOf(const Comm* comm)
{
    if (!comm || !comm->isComplete())
        return EtNodeType::Compute;
    if (!comm->isPointToPoint())
        return EtNodeType::Collective;
    return comm->type == CommType::Send ? EtNodeType::Send : EtNodeType::Recv;
}

const Comm* commOfNode(const Model& model, const Node& node)
{
    if (node.role != NodeRole::Op && node.role != NodeRole::CommPart)
        return nullptr;
    const std::span<const Comm> comms = model.state.commsOf(node.op);
    if (comms.empty())
        return nullptr;
    return node.role == NodeRole::CommPart ? &comms[node.part()] : &comms.back();
}

} // namespace tracemend
