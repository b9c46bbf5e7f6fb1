#include "core/export/LinkedJsonWriter.h"

#include "core/base/Format.h"
#include "core/base/IdIndex.h"
#include "core/base/Json.h"
#include "core/base/JsonText.h"
#include "core/export/NodeBatches.h"
#include "core/graph/rules/Waits.h"
#include "core/import/read/LinkedTrace.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

class LinkedWriter {
public:
    LinkedWriter(const Model& model, Progress& progress)
        : m_model(model), m_progress(progress), m_trace(*model.trace), m_ops(model.state.ops),
          m_idOf(m_ops.size(), none)
    {
        number();
        findCalls();
        findChildTimes();
        for (const auto& [wait, collective] : m_trace.awaited)
            m_awaits[wait] = collective;
        for (const auto& [writer, reader] : m_trace.tensorFlows) {
            if (m_idOf[writer] != none)
                m_writers[reader].push_back(m_idOf[writer]);
        }
    }

    void write(OutputFile& file) const
    {
        file.write(header());
        const auto listOps = [&](NodeBatch& batch) {
            std::size_t bytes = 0;
            for (Index id = batch.first; id < batch.end && bytes <= mostRecordBytes; ++id) {
                const Op& op = m_ops[m_nodes[id]];
                batch.ops.push_back(op.onDevice() && op.parent != none ? op.parent : m_nodes[id]);
                bytes += m_ops[batch.ops.back()].record.size();
            }
            batch.end = batch.first + static_cast<Index>(batch.ops.size());
        };
        writeInBatches(static_cast<Index>(m_nodes.size()), file, m_progress, listOps, [&](NodeBatch& batch) {
            batch.records.load(m_trace, m_ops, batch.ops);
            for (Index id = batch.first; id < batch.end; ++id) {
                batch.bytes += id == 0 ? "\n" : ",\n";
                appendNode(batch.bytes, id, batch.records.fields(id - batch.first, true));
            }
        });
        file.write("\n]}\n");
    }

private:
    /// As in chakra_trace_link, the nodes count from 0 and each device op follows its launcher.
    void number()
    {
        const auto written = [this](OpIndex op) {
            return !m_ops[op].dropped && !m_ops[op].shadowed && !m_ops[op].foreign;
        };
        const auto add = [&](OpIndex op) {
            if (written(op) && m_idOf[op] == none) {
                m_idOf[op] = static_cast<Index>(m_nodes.size());
                m_nodes.push_back(op);
            }
        };
        const auto byLauncher = IdIndex<>::of(
            static_cast<Index>(m_trace.launches.size()),
            [this](Index row) {
                const OpIndex launcher = m_ops[m_trace.deviceBegin + row].parent;
                return launcher == none ? noId : launcher.value();
            },
            m_progress);
        add(m_trace.process);
        for (const OpIndex op : m_trace.byId) {
            add(op);
            for (const Index row : byLauncher.find(op))
                add(m_trace.deviceBegin + row);
        }
        for (OpIndex op = m_trace.eventOnlyBegin; op < m_ops.size(); ++op) {
            if (m_ops[op].annotation || m_ops[op].onDevice())
                add(op);
        }
    }

    void findCalls()
    {
        m_callsOf = IdIndex<CallIndex>::of(
            m_trace.calls.size(),
            [this](CallIndex index) -> std::uint64_t {
                const Call& call = m_trace.calls[index];
                if (call.start == noTime || (!call.hasWork && !mayWait(call, m_trace.names)))
                    return noId;
                const OpIndex root = m_trace.tracks[call.track].root;
                return call.op != none && m_idOf[call.op] != none ? call.op : root != none ? root : m_trace.process;
            },
            m_progress);
    }

    void findChildTimes()
    {
        m_childTime.resize(m_trace.eventOnlyBegin);
        for (const OpIndex op : m_trace.byId) {
            if (const OpIndex parent = m_ops[op].parent; parent != none && m_ops[parent].track == m_ops[op].track)
                m_childTime[parent] = addTime(m_childTime[parent], m_ops[op].duration);
        }
        const Graph& graph = m_model.graph;
        graph.forEachNode([&](NodeIndex node, const Node&, std::span<const Edge> edges) {
            for (const Edge& edge : edges) {
                if (const auto [from, to] = graph.opsOf(edge, node);
                    edge.kind == EdgeKind::HandOff && from != none && to != none)
                    m_handOffs[to] = from;
            }
        });
    }

    std::string header() const
    {
        const Json& read = m_trace.files().front()->report.header();
        const auto number = [&](const char* key) { return integerOf(member(read, key)).value_or(0); };
        const std::string schema = m_trace.hostFile ? textOf(member(read, "schema")) : "1.1.1-chakra.0.0.4";
        Json own = {{"version", 1},
                    {"schema", schema},
                    {"rank", m_trace.rank},
                    {"world_size", m_trace.worldSize},
                    {"process_groups", m_trace.groups},
                    {"knows_tensors", m_trace.traits.knowsTensors},
                    {"base_time_ns", m_trace.baseTime},
                    {"lanes", Json::array()}};
        for (const Track& track : m_trace.tracks)
            own["lanes"].push_back(trackJson(track));
        // The records are written in the newest layout, which is one that chakra_converter takes.
        std::string text =
            jsonText({{"schema", "1.1.1-chakra.0.0.4"},
                      {"pid", m_trace.hostFile ? number("pid") : integerOf(m_trace.findings.devicePid).value_or(0)},
                      {"time", textOf(member(read, "time"))},
                      {"start_ts", number("start_ts")},
                      {"finish_ts", number("finish_ts")},
                      {"tracemend", own}});
        text.pop_back();
        return text + ",\"nodes\":[";
    }

    static void appendRecord(std::string& out, const RecordFields& fields)
    {
        const auto to = std::back_inserter(out);
        for (const std::size_t side : {0U, 1U}) {
            const auto& parts = side == 0 ? fields.inputs : fields.outputs;
            fmt::format_to(to, R"(, "{}": {{"values": {}, "shapes": {}, "types": {}, "strides": {}}})",
                           side == 0 ? "inputs" : "outputs", parts[0], parts[1], parts[2],
                           fields.strides[side].empty() ? "[]" : fields.strides[side]);
        }
        out += R"(, "attrs": [)";
        for (std::size_t at = 0; at < fields.numbers.size(); ++at)
            fmt::format_to(to, R"({{"name": "{}", "type": "{}", "value": {}}}, )", RecordFields::numberNames[at],
                           RecordFields::numberNames[at] == "seq_id" ? "int64" : "uint64", fields.numbers[at]);
        fmt::format_to(to, R"({{"name": "op_schema", "type": "string", "value": "{}"}})", fields.schema);
        for (std::size_t at = 0; at < fields.otherAttributes.size(); at += 3)
            fmt::format_to(to, R"(, {{"name": {}, "type": {}, "value": {}}})", fields.otherAttributes[at],
                           fields.otherAttributes[at + 1], fields.otherAttributes[at + 2]);
        out += ']';
    }

    void appendCalls(std::string& out, OpIndex op) const
    {
        const auto calls = m_callsOf.find(op);
        const auto signedId = [](std::uint64_t id) { return static_cast<std::int64_t>(id); };
        for (const CallIndex index : calls) {
            const Call& call = m_trace.calls[index];
            out += index == calls.front() ? R"(, "calls": [[)" : ", [";
            out += Json(m_trace.names[call.name]).dump();
            out += fmt::format(", {}, {}, {}, {}", microsText(call.start), microsText(call.duration),
                               signedId(call.hasWork ? call.correlation : noId), call.track.value());
            if (const Sync* sync = m_trace.syncOf(index))
                out += fmt::format(", {}, {}, {}", sync->stream.value(), sync->awaitedStream.value(),
                                   sync->recordedAt == noTime ? "null" : microsText(sync->recordedAt));
            out += index == calls.back() ? "]]" : "]";
        }
    }

    void appendDeviceFields(std::string& out, OpIndex index) const
    {
        const std::string& name = m_model.state.name(index);
        out += fmt::format(R"(, "cat": "{}", "ph": "X", "stream": {})",
                           name.starts_with("Memcpy")   ? "gpu_memcpy"
                           : name.starts_with("Memset") ? "gpu_memset"
                                                        : "kernel",
                           m_trace.tracks[m_ops[index].track].number);
        if (const Launch& launch = m_trace.launch(index); launch.correlation != noId)
            out += fmt::format(R"(, "correlation": {})", launch.correlation);
    }

    /// chakra_converter types a collective by its kernel's name, and stops at the SendRecv kernel of an older NCCL.
    /// That one gets its later name, with the recorded one beside it.
    void appendName(std::string& out, OpIndex index) const
    {
        constexpr std::string_view oldName = "ncclKernel_SendRecv";
        const std::string& name = m_model.state.name(index);
        if (name.starts_with(oldName) && !m_model.state.commsOf(index).empty()) {
            out += Json("ncclDevKernel_SendRecv" + name.substr(oldName.size())).dump();
            out += R"(, "recorded_name": )";
        }
        out += Json(name).dump();
    }

    void appendNode(std::string& out, Index id, const RecordFields& fields) const
    {
        const OpIndex index = m_nodes[id];
        const Op& op = m_ops[index];
        const bool hasParent = op.parent != none && op.kind != OpKind::EventOnly && m_idOf[op.parent] != none;
        out += fmt::format(R"({{"id": {}, "name": )", id);
        appendName(out, index);
        out += fmt::format(R"(, "ctrl_deps": {})", hasParent     ? std::to_string(m_idOf[op.parent])
                                                   : op.isRoot() ? "0"
                                                                 : "null");
        appendRecord(out, fields);
        if (op.timed())
            out += fmt::format(
                R"(, "ts": {}, "inclusive_dur": {}, "exclusive_dur": {})", microsText(op.start),
                microsText(op.duration),
                microsText(std::max<Nanos>(0, op.duration - (index < m_childTime.size() ? m_childTime[index] : 0))));
        if (const auto handOff = m_handOffs.find(index); handOff != m_handOffs.end() && m_idOf[handOff->second] != none)
            out += fmt::format(R"(, "inter_thread_dep": {0}, "inferred_dep": {0})", m_idOf[handOff->second]);
        else if (op.timed())
            out += R"(, "inter_thread_dep": null)";
        if (op.onDevice())
            appendDeviceFields(out, index);
        else if (op.id != noId)
            out += fmt::format(R"(, "host_id": {})", op.id);
        if (op.track != none)
            out += fmt::format(R"(, "lane": {})", op.track.value());
        if (const std::string state = stateLetters(op); !state.empty())
            out += fmt::format(R"(, "state": "{}")", state);
        if (const auto awaits = m_awaits.find(index); awaits != m_awaits.end() && m_idOf[awaits->second] != none)
            out += fmt::format(R"(, "awaits": {})", m_idOf[awaits->second]);
        if (const auto writers = m_writers.find(index); writers != m_writers.end())
            out += fmt::format(R"(, "tensors_from": {})", jsonText(writers->second));
        if (const auto comms = m_model.state.commsOf(index); !comms.empty()) {
            Json list;
            for (const Comm& comm : comms)
                list.push_back(commJson(comm));
            out += fmt::format(R"(, "pg_name": {}, "comm": {})", jsonText(comms[0].group), jsonText(list));
        }
        appendCalls(out, index);
        out += '}';
    }

    const Model& m_model;
    Progress& m_progress;
    const Trace& m_trace;
    const OpRows& m_ops;
    std::vector<OpIndex> m_nodes;
    std::vector<Index> m_idOf;
    IdIndex<CallIndex> m_callsOf;
    std::vector<Nanos> m_childTime;
    std::unordered_map<OpIndex, OpIndex> m_handOffs;
    std::unordered_map<OpIndex, OpIndex> m_awaits;
    std::unordered_map<OpIndex, std::vector<Index>> m_writers; ///< Their ids, by reader.
};

} // namespace

void writeLinkedJson(const Model& model, OutputFile& file, Progress& progress)
{
    LinkedWriter(model, progress).write(file);
}

} // namespace tracemend
