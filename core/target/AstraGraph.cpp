#include "core/target/AstraGraph.h"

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
    ExportNode closing{.repetition = graph.nodes.back().repetition, .onHost = hasHost};
    ordered.mark(closing, "a closing node follows the last sends and receives");
    ordered.count("an edge is added from a last send or receive to the closing node", inputs.size());
    ordered.add(closing, inputs);
    return ordered;
}

/// The work with which roofline mode gives a node its time. Its operations and its bytes keep their ratio, so that it
/// is bound by the same speed. Where they explain little of the time, as with a tiny kernel, they stay if they can, and
/// the one that says less carries the time.
Cost costForTime(const std::optional<Cost>& counted, double seconds, const Hardware& hardware)
{
    const double operationsInTime = seconds * hardware.operationsPerSecond;
    const double bytesInTime = seconds * hardware.network.memoryBytesPerSecond;
    // Roofline mode never finishes a node with no operation or no byte.
    const auto whole = [](double work) { return std::llround(std::clamp<double>(work, 1, 0x1p60)); };
    if (!counted || seconds == 0)
        return {1, whole(bytesInTime)};
    const auto operations = static_cast<double>(counted->operations);
    const auto bytes = static_cast<double>(counted->bytes);
    const double explained = std::max(operations / operationsInTime, bytes / bytesInTime);
    constexpr double little = 0.1;
    if (explained >= little)
        return {whole(operations / explained), whole(bytes / explained)};
    return operations > 0 ? Cost{counted->operations, whole(bytesInTime)} : Cost{whole(operationsInTime), whole(bytes)};
}

void setCosts(ExportGraph& graph, const NodeCosts& costs, const Hardware& hardware)
{
    // The simulator aborts on a node that ends at time 0. This little work prevents that on a far faster device too.
    constexpr double leastFirstSeconds = 100e-9;
    for (Index position = 0; position < graph.size(); ++position) {
        ExportNode& node = graph.nodes[position];
        if (unitOf(node) != Unit::Compute)
            continue;
        const bool startsAtOnce =
            std::ranges::none_of(graph.inputsOf(position), [](ExportInput input) { return input.data; });
        const double seconds = std::max(static_cast<double>(node.micros()) / 1e6, startsAtOnce ? leastFirstSeconds : 0);
        const std::optional<Cost> counted = costs.of(node.source);
        NodeChange& change = graph.changeOf(node);
        change.countedCost = counted;
        // A generated ET may have work and no time.
        const bool hasOnlyWork = counted && node.duration == 0 && !node.retimed;
        change.cost = hasOnlyWork ? Cost{std::max<std::int64_t>(counted->operations, 1),
                                         std::max(counted->bytes, costForTime({}, seconds, hardware).bytes)}
                                  : costForTime(counted, seconds, hardware);
        graph.count("for roofline mode, a device node has the work that takes its measured time");
    }
}

} // namespace

ExportGraph adaptForAstraSim(ExportGraph graph, const NodeCosts& costs, const Hardware& hardware,
                             const Intervals& outsideSteps, const Progress& progress)
{
    const bool hasHost = !graph.isWithoutHost;
    graph.forAstraSim = true;
    retypeNodes(graph, hasHost);
    graph = withoutTimeIn(std::move(graph), outsideSteps);
    graph = withShorterGaps(std::move(graph), progress);
    graph = withOrderedCommunication(graph, hasHost);
    setCosts(graph, costs, hardware);
    return graph;
}

} // namespace tracemend
