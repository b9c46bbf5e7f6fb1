#include "core/target/AstraGraph.h"

#include "core/target/IdleTime.h"
#include "core/target/Simulation.h"

#include <set>

namespace tracemend {
namespace {

/// The simulator aborts on communication on the host, and on most other types of node.
void retypeNodes(ExportGraph& graph, bool hasHost)
{
    const std::optional<StoredGraph>& stored = graph.model->trace->graph;
    for (ExportNode& node : graph.nodes) {
        if (node.onHost && (node.communicates || !hasHost)) {
            node.onHost = false;
            graph.mark(node, "communication on the host is on the device");
        }
        const StoredNode read = stored ? stored->nodes[graph.sourceOf(node).op] : StoredNode();
        const bool accessesMemory = node.accessesMemory() && read.hasSize;
        if (node.type != EtNodeType::Compute && !node.communicates && !accessesMemory) {
            node.type = EtNodeType::Compute;
            graph.mark(node, "metadata nodes, and memory nodes with no size, which abort the simulator, are compute");
        }
        if (read.hasOtherTypes)
            graph.count("attributes have the types that every feeder reads");
    }
}

/// The simulator runs one collective at a time, so all ranks must come to them in the same order. It also aborts on a
/// rank whose last event is a send or a receive.
ExportGraph withOrderedCommunication(const ExportGraph& graph, bool hasHost)
{
    ExportGraph ordered = graph.withoutNodes();
    Index lastCollective = none;
    std::set<Index> unawaited;
    std::vector<ExportInput> inputs;
    for (Index position = 0; position < graph.size(); ++position) {
        const ExportNode& node = graph.nodes[position];
        inputs.assign(graph.inputsOf(position).begin(), graph.inputsOf(position).end());
        bool followsLast = lastCollective == none;
        for (const ExportInput input : inputs) {
            if (input.data)
                unawaited.erase(input.from);
            followsLast = followsLast || (input.data && input.from == lastCollective);
        }
        if (node.type == EtNodeType::Collective && !followsLast) {
            inputs.push_back({lastCollective});
            ordered.count("an edge is added from each collective to the next, since the simulator runs one at a time");
        }
        if (node.type == EtNodeType::Collective)
            lastCollective = position;
        else if (node.isTransfer())
            unawaited.insert(position);
        ordered.add(node, inputs);
    }
    if (unawaited.empty())
        return ordered;

    inputs.clear();
    for (const Index position : unawaited)
        inputs.push_back({position});
    ExportNode closing{.onHost = hasHost};
    ordered.mark(closing, "a closing node follows the last sends and receives, or stands for a rank with no work");
    ordered.count("an edge is added from a last send or receive to the closing node", inputs.size());
    ordered.add(closing, inputs);
    return ordered;
}

/// Roofline mode never finishes a node with no operation or no byte.
void completeCosts(ExportGraph& graph, const NodeCosts& costs, const Hardware& hardware)
{
    for (ExportNode& node : graph.nodes) {
        if (unitOf(node) != Unit::Compute)
            continue;
        Cost cost = costs.of(node.source).value_or(Cost());
        NodeChange& change = graph.changeOf(node);
        if (cost.bytes <= 0) {
            const double seconds = cost.operations > 1 ? 0 : static_cast<double>(node.micros()) / 1e6;
            cost.bytes = std::llround(std::clamp<double>(seconds * hardware.memoryBytesPerSecond, 1, maxCommBytes));
            change.isCostFromTime = true;
            graph.count(
                "for roofline mode, a device node with no known work moves the bytes that take its measured time");
        } else if (cost.operations <= 0) {
            graph.count("for roofline mode, a kernel that only moves data has one operation");
        }
        cost.operations = std::max<std::int64_t>(cost.operations, 1);
        change.cost = cost;
    }
}

} // namespace

ExportGraph adaptForAstraSim(ExportGraph graph, const NodeCosts& costs, const Hardware& hardware,
                             const Progress& progress)
{
    const bool hasHost = !graph.isWithoutHost;
    graph.forAstraSim = true;
    retypeNodes(graph, hasHost);
    graph = withShorterIdleTime(std::move(graph), progress);
    graph = withOrderedCommunication(graph, hasHost);
    completeCosts(graph, costs, hardware);
    return graph;
}

} // namespace tracemend
