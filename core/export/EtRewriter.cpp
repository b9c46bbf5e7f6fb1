#include "core/export/EtWriter.h"
#include "core/export/NodeAttributes.h"
#include "core/export/NodeBatches.h"
#include "core/import/files/EtStream.h"

#include "chakra_et.pb.h"

namespace tracemend {
namespace {

void applyEdits(const Model& model, OpIndex index, EtNode& node)
{
    const Op& op = model.state.ops[index];
    const Op& read = model.trace->ops[index];
    if (op.start != read.start) {
        node.set_start_time_micros(static_cast<std::uint64_t>(op.start / microsecond));
        attribute(node, "start_ns").set_int64_val(op.start);
    }
    if (op.duration != read.duration) {
        node.set_duration_micros(static_cast<std::uint64_t>(nearestMicros(op.duration)));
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

EtMetadata readMetadataOf(EtStream& stream)
{
    EtMetadata metadata;
    parseMessage(stream.next().value_or(""), metadata);
    return metadata;
}

void writeMetadata(const EtMetadata& metadata, OutputFile& file)
{
    std::string bytes;
    appendMessage(bytes, metadata);
    file.write(bytes);
}

void rewriteBatch(const ExportGraph& graph, NodeBatch& batch)
{
    const Model& model = *graph.model;
    for (Index position = batch.first; position < batch.end; ++position)
        batch.ops.push_back(graph.sourceOf(graph.nodes[position]).op);
    batch.records.load(*model.trace, model.state.ops, batch.ops);
    EtNode message;
    for (Index slot = 0; slot < batch.ops.size(); ++slot) {
        parseMessage(messageBody(batch.records.text(slot)), message);
        if (model.graph.reordered())
            attribute(message, "original_id").set_uint64_val(message.id());
        setIdAndInputs(graph, batch.first + slot, message);
        applyEdits(model, batch.ops[slot], message);
        if (const Op& op = model.state.ops[batch.ops[slot]];
            op.onDevice() && message.type() == ChakraProtoMsg::COMP_NODE)
            batch.costs.add(op.duration, statedCost(message));
        applyChanges(graph, graph.nodes[batch.first + slot], message);
        appendMessage(batch.bytes, message);
    }
}

} // namespace

CostTotals rewriteEt(const ExportGraph& graph, OutputFile& file, Progress& progress)
{
    EtStream stream(*graph.model->trace->hostFile->source);
    EtMetadata metadata = readMetadataOf(stream);
    attribute(metadata, "base_time_ns")
        .set_int64_val(graph.model->trace->baseTime); // which also marks the file as ours
    applyChanges(graph, metadata);
    writeMetadata(metadata, file);
    return writeNodes(graph, file, progress, [&](NodeBatch& batch) { rewriteBatch(graph, batch); });
}

void copyEt(const Path& from, OutputFile& to, int rank, Progress& progress)
{
    const Source source(from);
    progress.beginStage("Copying", source.storedSize());
    EtStream stream(source);
    EtMetadata metadata = readMetadataOf(stream);
    attribute(metadata, "rank").set_int64_val(rank);
    writeMetadata(metadata, to);
    constexpr std::size_t bufferSize = std::size_t{256} << 10;
    for (std::uint64_t offset = stream.record().size(); offset < source.storedSize(); offset += bufferSize) {
        to.write(source.read(offset, bufferSize));
        progress.advance(bufferSize);
    }
}

} // namespace tracemend
