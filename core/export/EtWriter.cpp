#include "core/export/EtWriter.h"

#include "core/base/JsonText.h"
#include "core/base/Numbers.h"
#include "core/export/NodeAttributes.h"
#include "core/export/NodeBatches.h"
#include "core/export/NodeEncoder.h"
#include "core/export/PythonLiteral.h"
#include "core/trace/EdgeNotes.h"

namespace tracemend {
namespace {

/// The names and beginnings of the kept iterations, if some mark of theirs is no node. Else null.
Json iterationsWithoutMarks(const Model& model)
{
    Json list = Json::array();
    bool lacksMark = false;
    const Trim& trim = model.state.trim;
    for (Index at = 0; at < model.iterations->list.size(); ++at) {
        const Iteration& iteration = model.iterations->list[at];
        const bool isKept = !trim.iterations || (at >= trim.iterations->first && at <= trim.iterations->second);
        if (!isKept || iteration.mark == none || iteration.begin == noTime)
            continue;
        list.push_back({iteration.name, iteration.begin});
        lacksMark = lacksMark || model.state.ops[iteration.mark].kind == OpKind::EventOnly;
    }
    return lacksMark ? list : Json();
}

std::string metadataOf(const ExportGraph& graph)
{
    const Trace& trace = *graph.model->trace;
    const Json& header = trace.hostFile ? trace.hostFile->report.header() : trace.deviceFiles.front().report.header();
    const auto number = [&](const char* key) {
        return static_cast<std::uint64_t>(integerOf(member(header, key)).value_or(0));
    };
    const Json& ownSchema = member(member(header, "tracemend"), "schema");
    EtMetadata metadata;
    attribute(metadata, "schema")
        .set_string_val(!trace.hostFile ? "1.1.1-chakra.0.0.4"
                                        : textOf(ownSchema.is_null() ? member(header, "schema") : ownSchema));
    attribute(metadata, "pid")
        .set_uint64_val(trace.hostFile ? number("pid") : parseInteger(trace.findings.devicePid).value_or(0));
    attribute(metadata, "time").set_string_val(textOf(member(header, "time")));
    attribute(metadata, "start_ts").set_uint64_val(number("start_ts"));
    attribute(metadata, "finish_ts").set_uint64_val(number("finish_ts"));
    attribute(metadata, "base_time_ns").set_int64_val(trace.baseTime);
    attribute(metadata, "rank").set_int64_val(trace.rank);
    attribute(metadata, "world_size").set_int64_val(trace.worldSize);
    attribute(metadata, "process_groups").set_string_val(jsonText(Json(trace.groups)));
    attribute(metadata, "edge_notes").set_int64_val(1);
    if (const Json iterations = iterationsWithoutMarks(*graph.model); !iterations.is_null())
        attribute(metadata, "iterations").set_string_val(jsonText(iterations));
    applyChanges(graph, metadata);
    std::string bytes;
    appendMessage(bytes, metadata);
    return bytes;
}

/// The `origin` of the node of an op, or null if it stands for one event as measured.
const char* originOf(const Model& model, OpIndex op)
{
    const Op& subject = model.state.ops[op];
    if (subject.isRoot())
        return "root";
    if (model.scope.statuses[op] == ExportStatus::Clipped || (subject.kind == OpKind::Placeholder && !subject.edited))
        return "placeholder";
    return subject.edited ? "edited" : !subject.timed() ? "untimed" : subject.estimated ? "estimated" : nullptr;
}

class BatchEncoder {
public:
    BatchEncoder(const ExportGraph& graph, const KernelCosts& costs, NodeBatch& batch)
        : m_export(graph), m_model(*graph.model), m_trace(*m_model.trace), m_ops(m_model.state.ops), m_costs(costs),
          m_batch(batch)
    {
    }

    void run()
    {
        std::vector<Index> slots;
        for (Index position = m_batch.first; position < m_batch.end; ++position) {
            const OpIndex holder = recordHolderOf(m_export, position);
            if (holder != none && (m_batch.ops.empty() || m_batch.ops.back() != holder))
                m_batch.ops.push_back(holder);
            slots.push_back(holder == none ? none : static_cast<Index>(m_batch.ops.size() - 1));
        }
        m_batch.records.load(m_trace, m_ops, m_batch.ops);

        Index encodedSlot = none;
        for (Index position = m_batch.first; position < m_batch.end; ++position) {
            const Index slot = slots[position - m_batch.first];
            if (slot != none && slot != encodedSlot) {
                encodedSlot = slot;
                m_fields = &m_batch.records.fields(slot);
                encodeRecord(*m_fields, m_record);
            }
            encodeNode(position,
                       slot == none ? emptyRecord(m_export.sourceOf(m_export.nodes[position]).track) : m_record);
        }
    }

private:
    const std::string& emptyRecord(TrackIndex track)
    {
        std::string& bytes = m_emptyRecords[track];
        if (bytes.empty()) {
            RecordFields fields;
            fields.numbers[RecordFields::thread] =
                track == none || m_trace.tracks[track].isStream ? 0 : m_trace.tracks[track].number;
            encodeRecord(fields, bytes);
        }
        return bytes;
    }

    void encodeRecord(const RecordFields& fields, std::string& out)
    {
        out.clear();
        for (const bool inputs : {true, false}) {
            m_side.clear();
            const auto& [values, shapes, types] = inputs ? fields.inputs : fields.outputs;
            m_literal.clear();
            appendPythonLiteral(m_literal, values);
            wire::putBytes(m_side, ChakraProtoMsg::IOInfo::kValuesFieldNumber, m_literal);
            wire::putBytes(m_side, ChakraProtoMsg::IOInfo::kShapesFieldNumber, m_batch.literals.ofShapes(shapes));
            wire::putBytes(m_side, ChakraProtoMsg::IOInfo::kTypesFieldNumber, m_batch.literals.ofTypes(types));
            wire::putBytes(out, inputs ? wire::Node::kInputsFieldNumber : wire::Node::kOutputsFieldNumber, m_side);
        }
        wire::Scratch numbers;
#pragma GCC unroll 6
        for (std::size_t at = 0; at < fields.numbers.size(); ++at)
            numbers.attribute(RecordFields::numberNames[at], fields.numbers[at]);
        numbers.appendTo(out);
        if (fields.schema.find('\\') == std::string_view::npos)
            wire::putAttribute(out, "op_schema", fields.schema);
        else
            wire::putAttribute(out, "op_schema", unescapeJson(fields.schema));
    }

    void encodeEdges(Index position, bool control)
    {
        m_ids.clear();
        for (const ExportInput input : m_export.inputsOf(position)) {
            if (control ? input.control : input.data)
                m_ids.push_back(m_export.idOf(input.from));
        }
        wire::putIds(m_node, control ? wire::Node::kCtrlDepsFieldNumber : wire::Node::kDataDepsFieldNumber, m_ids);
    }

    EtTrack etTrackOf(const Node& node) const
    {
        return node.track == none ? EtTrack()
                                  : EtTrack{m_trace.tracks[node.track].isStream, m_trace.tracks[node.track].number};
    }

    void addEdgeNotes(NodeIndex index)
    {
        const auto startOf = [](const Node& node) { return std::max<Nanos>(node.start, 0); };
        const Node& node = m_model.graph.node(index);
        m_literal.clear();
        for (const Edge& edge : m_model.graph.edgesTo(index)) {
            const Node& source = m_model.graph.node(edge.from);
            if (edge.origin != EdgeOrigin::Recorded ||
                edge.kind != usualKind(edge.control, etTrackOf(source), etTrackOf(node)))
                appendEdgeNote(m_literal, {edge.kind, edge.origin, etTrackOf(source), startOf(node) - startOf(source)});
        }
        if (!m_literal.empty())
            wire::putAttribute(m_node, "waits", m_literal);
    }

    void encodeNode(Index position, const std::string& record)
    {
        const ExportNode& exported = m_export.nodes[position];
        const Node& node = m_export.sourceOf(exported);
        const Op* op = node.role == NodeRole::Op || node.role == NodeRole::CommPart ? &m_ops[node.op] : nullptr;
        const Track* track = node.track == none ? nullptr : &m_trace.tracks[node.track];
        const bool onDevice = track && track->isStream;
        const OpIndex continued = operatorAround(m_model, node);
        const char* origin = node.role == NodeRole::Op    ? originOf(m_model, node.op)
                             : continued != none          ? "continued"
                             : op                         ? "adapted"
                             : node.role == NodeRole::Gap ? "gap"
                                                          : "backlog";

        m_node.clear();
        wire::putNumber(m_node, wire::Node::kIdFieldNumber, m_export.idOf(position));
        wire::putBytes(m_node, wire::Node::kNameFieldNumber,
                       op                           ? std::string_view(m_trace.names[op->name])
                       : continued != none          ? std::string_view(m_model.state.name(continued))
                       : node.role == NodeRole::Gap ? "[gap]"
                                                    : "[backlog]");
        wire::putNumber(m_node, wire::Node::kTypeFieldNumber, static_cast<std::uint64_t>(exported.type));
        encodeEdges(position, true);
        encodeEdges(position, false);
        wire::putNumber(m_node, wire::Node::kStartTimeMicrosFieldNumber,
                        static_cast<std::uint64_t>(std::max<Nanos>(node.start, 0) / microsecond));
        wire::putNumber(m_node, wire::Node::kDurationMicrosFieldNumber, static_cast<std::uint64_t>(exported.micros()));
        m_node += record;
        wire::Scratch numbers;
        numbers.attribute("is_cpu_op", onDevice ? 0 : 1, wire::Attribute::kBoolValFieldNumber);
        numbers.attribute("stream", onDevice ? track->number : 0);
        if (op && op->onDevice() && m_trace.launch(node.op).correlation != noId)
            numbers.attribute("correlation", static_cast<std::int64_t>(m_trace.launch(node.op).correlation));
        if (op && !op->onDevice() && op->hostId() != noId)
            numbers.attribute("host_id", static_cast<std::int64_t>(op->hostId()));
        if (node.start != noTime)
            numbers.attribute("start_ns", node.start);
        numbers.attribute("duration_ns", onDevice && node.role == NodeRole::Op ? op->duration : node.duration);
        if (op && !onDevice && node.start != noTime)
            numbers.attribute("inclusive_ns", op->duration);
        numbers.appendTo(m_node);
        if (origin)
            wire::putAttribute(m_node, "origin", origin);
        addEdgeNotes(exported.source);
        const Comm* comm = exported.communicates || exported.change != none ? commOfNode(m_model, node) : nullptr;
        if (op && !comm)
            addCost(node.op);
        if (comm || exported.change != none)
            addRareAttributes(exported, comm);
        else if (m_export.isCopy() && !origin)
            wire::putAttribute(m_node, "origin", "adapted");
        wire::Scratch().varint(m_node.size()).appendTo(m_batch.bytes);
        m_batch.bytes += m_node;
    }

    void addCost(OpIndex op)
    {
        const auto cost = m_costs.mayHaveCost(op) ? m_costs.costOf(op, *m_fields, m_batch.costCache) : std::nullopt;
        if (m_ops[op].onDevice())
            m_batch.costs.add(m_ops[op].duration, cost);
        if (!cost)
            return;
        wire::Scratch()
            .attribute("num_ops", cost->operations)
            .attribute("tensor_size", cost->bytes, wire::Attribute::kUint64ValFieldNumber)
            .appendTo(m_node);
    }

    /// Few nodes have these, so they are set on a message and not straight on the wire.
    void addRareAttributes(const ExportNode& exported, const Comm* comm)
    {
        parseMessage(m_node, m_message);
        if (comm)
            setCommunication(m_message, comm, m_trace.rank);
        if (comm && !comm->isComplete())
            markOrigin(m_message, "adapted");
        if (const Node& node = m_export.sourceOf(exported); node.role == NodeRole::CommPart)
            attribute(m_message, "comm_part").set_int64_val(node.part());
        applyChanges(m_export, exported, m_message);
        m_message.SerializeToString(&m_node);
    }

    const ExportGraph& m_export;
    const Model& m_model;
    const Trace& m_trace;
    const OpRows& m_ops;

    const KernelCosts& m_costs;
    NodeBatch& m_batch;
    const RecordFields* m_fields = nullptr; ///< Of the record that was last decoded.
    std::string m_node, m_record, m_side, m_literal;
    std::map<TrackIndex, std::string> m_emptyRecords;
    std::vector<std::uint64_t> m_ids;
    EtNode m_message;
};

} // namespace

CostTotals writeEt(const ExportGraph& graph, OutputFile& file, Progress& progress)
{
    if (graph.model->trace->graph)
        return rewriteEt(graph, file, progress);
    file.write(metadataOf(graph));
    const KernelCosts costs(*graph.model, progress);
    return writeNodes(graph, file, progress, [&](NodeBatch& batch) { BatchEncoder(graph, costs, batch).run(); });
}

} // namespace tracemend
