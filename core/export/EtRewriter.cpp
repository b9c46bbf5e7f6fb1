#include "core/export/CommAttributes.h"
#include "core/export/EtWriter.h"
#include "core/export/NodeBatches.h"
#include "core/import/files/EtStream.h"

#include "chakra_et.pb.h"

namespace tracemend {
namespace {

std::optional<Cost> costOfNode(const EtNode& node)
{
    const auto bytes = numberOf(node, "tensor_size");
    if (!bytes || findAttribute(node, "cost_from_time"))
        return std::nullopt;
    // An export for ASTRA-sim gives one operation to a kernel that only moves data.
    const std::int64_t operations = numberOf(node, "num_ops").value_or(0);
    return Cost{operations > 1 ? operations : 0, *bytes};
}

void applyEdits(const Model& model, OpIndex index, EtNode& node)
{
    const Op& op = model.state.ops[index];
    const Op& read = model.trace->ops[index];
    if (op.start != read.start) {
        node.set_start_time_micros(static_cast<std::uint64_t>(op.start / microsecond));
        attribute(node, "start_ns").set_int64_val(op.start);
    }
    if (op.duration != read.duration) {
        node.set_duration_micros(static_cast<std::uint64_t>((op.duration + microsecond / 2) / microsecond));
        attribute(node, "duration_ns").set_int64_val(op.duration);
    }
    if (op.edited || model.scope.statuses[index] == ExportStatus::Clipped)
        markOrigin(node, op.edited ? "edited" : "placeholder");
    if (op.kind == OpKind::Thread || op.kind == OpKind::Process)
        markOrigin(node, "root");
    if (!findAttribute(node, "is_cpu_op"))
        attribute(node, "is_cpu_op").set_bool_val(false);

    const auto comms = model.state.commsOf(index);
    const bool communicated = node.type() >= ChakraProtoMsg::COMM_SEND_NODE || findAttribute(node, "comm_incomplete");
    if (comms.empty() ? communicated : comms[0].edited || !comms[0].isComplete())
        setCommunication(node, comms.empty() ? nullptr : comms.data(), model.trace->rank);
    if (comms.empty() ? communicated : !comms[0].isComplete())
        markOrigin(node, "adapted");
}

} // namespace

CostTotals rewriteEt(const Model& model, OutputFile& file, Progress& progress)
{
    const Graph& graph = model.graph;
    const OpRows& ops = model.state.ops;
    EtStream stream(*model.trace->hostFile->source);
    stream.next();
    file.write(model.trace->recordText(stream.record()));

    // The ids stay unless a dependency would come after its node.
    const bool renumbers = graph.reordered();
    const auto idOf = [&](NodeIndex node) { return renumbers ? graph.positionOf(node) : ops[graph.node(node).op].id; };

    const auto listOps = [&](NodeBatch& batch) {
        for (const NodeIndex node : graph.nodesAt(batch.first, batch.end))
            batch.ops.push_back(graph.node(node).op);
    };
    return writeInBatches(graph.size(), file, progress, listOps, [&](NodeBatch& batch) {
        batch.records.load(*model.trace, ops, batch.ops);
        EtNode node;
        for (std::size_t slot = 0; slot < batch.ops.size(); ++slot) {
            const NodeIndex index = graph.nodeOf[batch.ops[slot]];
            parseMessage(messageBody(batch.records.text(slot)), node);
            if (renumbers)
                attribute(node, "original_id").set_uint64_val(node.id());
            node.set_id(idOf(index));
            node.clear_ctrl_deps();
            node.clear_data_deps();
            for (const Edge& edge : graph.edgesTo(index)) {
                if (edge.control)
                    node.add_ctrl_deps(idOf(edge.from));
                if (edge.data)
                    node.add_data_deps(idOf(edge.from));
            }
            std::sort(node.mutable_ctrl_deps()->begin(), node.mutable_ctrl_deps()->end());
            std::sort(node.mutable_data_deps()->begin(), node.mutable_data_deps()->end());
            applyEdits(model, batch.ops[slot], node);
            if (const Op& op = ops[batch.ops[slot]]; op.onDevice() && node.type() == ChakraProtoMsg::COMP_NODE)
                batch.costs.add(op.duration, costOfNode(node));
            appendMessage(batch.bytes, node);
        }
    });
}

} // namespace tracemend
