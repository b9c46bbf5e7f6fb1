#include "core/import/read/EtReader.h"

#include "core/base/IdIndex.h"
#include "core/base/Limits.h"
#include "core/base/Parallel.h"
#include "core/import/files/EtStream.h"
#include "core/import/read/EtMessages.h"
#include "core/import/read/HostReader.h"
#include "core/import/read/ProcessGroups.h"

#include "chakra_et.pb.h"
#include "core/base/Format.h"

#include "core/trace/EdgeNotes.h"
#include <fmt/format.h>
#include <utility>

namespace tracemend {
namespace {

struct Row {
    Op op; ///< `track` is the number of the stream or the thread, until tracks are made.
    StoredNode stored;
    std::uint64_t correlation = noId;
    Index controlCount = 0;
    Index dataCount = 0;
};

/// The nodes of one interval of the file.
struct Batch {
    std::string bytes;
    std::vector<RecordRef> records;
    EtNode node;
    std::vector<Row> rows;
    std::vector<std::uint64_t> dependencies;
    std::vector<Comm> comms;                                    ///< `op` is a row of this batch.
    std::vector<std::pair<Index, std::vector<EdgeNote>>> notes; ///< By the row of this batch.
    std::vector<std::string> groupLists;
    std::vector<RecordRef> unreadable;
};

struct Attributes {
    std::optional<std::int64_t> onHost, thread, stream, start, duration, correlation, scope;
    std::optional<std::int64_t> commType, bytes, source, destination, tag, uneven, groupId, part, tensorSize;
    std::string_view origin, group, incomplete, inputSplits, outputSplits, waits;

    explicit Attributes(const EtNode& node)
    {
        const std::pair<std::string_view, std::optional<std::int64_t>*> numbers[] = {
            {"is_cpu_op", &onHost},      {"tid", &thread},           {"stream", &stream},
            {"start_ns", &start},        {"duration_ns", &duration}, {"correlation", &correlation},
            {"scope", &scope},           {"comm_type", &commType},   {"comm_size", &bytes},
            {"comm_src", &source},       {"comm_dst", &destination}, {"comm_tag", &tag},
            {"comm_uneven", &uneven},    {"pg_id", &groupId},        {"comm_part", &part},
            {"tensor_size", &tensorSize}};
        const std::pair<std::string_view, std::string_view*> texts[] = {{"origin", &origin},
                                                                        {"waits", &waits},
                                                                        {"pg_name", &group},
                                                                        {"comm_incomplete", &incomplete},
                                                                        {"in_split_size", &inputSplits},
                                                                        {"out_split_size", &outputSplits}};
        for (const EtAttribute& attribute : node.attr()) {
            const std::string_view name = attribute.name();
            if (attribute.has_string_val()) {
                for (const auto& [known, value] : texts) {
                    if (name == known)
                        *value = attribute.string_val();
                }
                continue;
            }
            for (const auto& [known, value] : numbers) {
                if (name == known)
                    *value = integerOf(attribute);
            }
        }
    }
};

Nanos fromMicros(std::uint64_t micros, Nanos limit)
{
    return static_cast<Nanos>(std::min(micros, static_cast<std::uint64_t>(limit / microsecond))) * microsecond;
}

std::optional<Comm> commOf(const EtNode& node, const Attributes& attributes)
{
    const bool sends = node.type() == ChakraProtoMsg::COMM_SEND_NODE;
    const bool receives = node.type() == ChakraProtoMsg::COMM_RECV_NODE;
    if (!sends && !receives && node.type() != ChakraProtoMsg::COMM_COLL_NODE && attributes.incomplete.empty())
        return std::nullopt;
    Comm comm;
    const std::int64_t type = attributes.commType.value_or(-1);
    if (sends || receives)
        comm.type = sends ? CommType::Send : CommType::Recv;
    else if (type >= 0 && type <= static_cast<std::int64_t>(CommType::Barrier))
        comm.type = static_cast<CommType>(type);
    else
        comm.type = commTypeOf(attributes.incomplete);
    comm.bytes = std::clamp<std::int64_t>(attributes.bytes.value_or(-1), -1, maxCommBytes);
    comm.group = attributes.group.empty() && attributes.incomplete.empty() ? worldGroup : attributes.group;
    if (attributes.group.empty() && attributes.groupId)
        comm.group = std::to_string(*attributes.groupId);
    comm.uneven = attributes.uneven.value_or(0) != 0;
    comm.inputSplits = attributes.inputSplits;
    comm.outputSplits = attributes.outputSplits;
    const std::int64_t peer = (comm.type == CommType::Send ? attributes.destination : attributes.source).value_or(-1);
    comm.peer = comm.isPointToPoint() && peer >= 0 && peer < limits::ranks ? static_cast<int>(peer) : -1;
    comm.tag = static_cast<int>(attributes.tag.value_or(0));
    comm.source = "the ET's attributes";
    return comm;
}

/// The older feeder reads one type of each attribute, and takes any other for 0.
bool hasOtherType(const EtAttribute& attribute)
{
    static constexpr std::pair<std::string_view, EtAttribute::ValueCase> types[] = {
        {"is_cpu_op", EtAttribute::kBoolVal},     {"num_ops", EtAttribute::kInt64Val},
        {"tensor_size", EtAttribute::kUint64Val}, {"comm_type", EtAttribute::kInt64Val},
        {"comm_size", EtAttribute::kInt64Val},    {"comm_src", EtAttribute::kInt32Val},
        {"comm_dst", EtAttribute::kInt32Val},     {"comm_tag", EtAttribute::kInt32Val},
        {"pg_name", EtAttribute::kStringVal}};
    return std::ranges::any_of(types, [&](const auto& known) {
        return known.first == attribute.name() && known.second != attribute.value_case();
    });
}

StoredNode storedNodeOf(const EtNode& node, const Attributes& attributes, Nanos duration)
{
    const Nanos micros = fromMicros(node.duration_micros(), maxDuration) / microsecond;
    return {.type = ChakraProtoMsg::NodeType_IsValid(node.type()) ? static_cast<EtNodeType>(node.type())
                                                                  : EtNodeType::Invalid,
            .rounding = static_cast<std::int8_t>(micros - nearestMicros(duration)),
            .onHost = attributes.onHost.value_or(0) != 0,
            .inStream = !attributes.part && (attributes.stream || attributes.thread),
            .hasSize = attributes.tensorSize.has_value(),
            .hasOtherTypes = std::ranges::any_of(node.attr(), hasOtherType)};
}

Row rowOf(const EtNode& node, const Attributes& attributes)
{
    Row row;
    Op& op = row.op;
    op.id = node.id();
    const bool onHost = attributes.onHost.value_or(0) != 0;
    const bool isSynthetic =
        attributes.origin == "gap" || attributes.origin == "backlog" || attributes.origin == "continued";
    op.kind = isSynthetic                          ? OpKind::Synthetic
              : attributes.origin == "placeholder" ? OpKind::Placeholder
                                                   : hostKindOf(node.name());
    if (!onHost && op.kind == OpKind::Operator && node.type() != ChakraProtoMsg::METADATA_NODE)
        op.kind = OpKind::Device;
    op.enclosing = op.kind == OpKind::Placeholder;
    op.annotation = attributes.scope == 7;
    op.estimated = attributes.origin == "estimated";
    op.start = node.start_time_micros() ? fromMicros(node.start_time_micros(), maxTime) : noTime;
    op.duration = fromMicros(node.duration_micros(), maxDuration);
    // A tool that edits the standard fields may not know ours, so the exact times count only while they agree.
    if (attributes.start && *attributes.start > 0 && *attributes.start / microsecond == op.start / microsecond)
        op.start = *attributes.start;
    if (attributes.duration && *attributes.duration >= 0 && std::abs(*attributes.duration - op.duration) <= microsecond)
        op.duration = *attributes.duration;
    op.evidence = op.timed() || op.onDevice() ? Evidence::Stored : Evidence::None;
    const bool inStream = !onHost && !op.isRoot();
    const std::int64_t track = inStream && attributes.stream ? *attributes.stream : attributes.thread.value_or(0);
    op.track = TrackIndex(static_cast<Index>(track) << 1 | (inStream ? 1 : 0));
    row.stored = storedNodeOf(node, attributes, op.duration);
    row.correlation = static_cast<std::uint64_t>(attributes.correlation.value_or(-1));
    row.controlCount = static_cast<Index>(node.ctrl_deps_size());
    row.dataCount = static_cast<Index>(node.data_deps_size());
    return row;
}

void decode(Batch& batch, Names& names)
{
    std::size_t at = 0;
    for (const RecordRef record : batch.records) {
        const std::string_view body = messageBody(std::string_view(batch.bytes).substr(at, record.size()));
        at += record.size();
        const EtNode& node = batch.node;
        if (!parseMessage(body, batch.node) || node.id() == noId) {
            batch.unreadable.push_back(record);
            continue;
        }
        const Attributes attributes(node);
        if (auto comm = commOf(node, attributes)) {
            comm->op = OpIndex(batch.rows.size());
            batch.comms.push_back(std::move(*comm));
        }
        if (!attributes.waits.empty())
            batch.notes.emplace_back(batch.rows.size(), parseEdgeNotes(attributes.waits));
        Row& row = batch.rows.emplace_back(rowOf(node, attributes));
        row.op.record = record;
        row.op.name = names.intern(node.name());
        if (row.op.kind == OpKind::GroupInit)
            batch.groupLists.push_back(node.inputs().values());
        batch.dependencies.insert(batch.dependencies.end(), node.ctrl_deps().begin(), node.ctrl_deps().end());
        batch.dependencies.insert(batch.dependencies.end(), node.data_deps().begin(), node.data_deps().end());
    }
}

class EtAssembler {
public:
    explicit EtAssembler(Trace& trace)
        : m_trace(trace), m_hasNotes(member(trace.hostFile->report.header(), "edge_notes") == 1)
    {
    }

    void add(Batch& batch)
    {
        for (Comm& comm : batch.comms) {
            comm.op = comm.op + m_rows.size();
            m_trace.comms.push_back(std::move(comm));
        }
        for (auto& [row, notes] : batch.notes)
            m_notes[m_rows.size() + row] = std::move(notes);
        Index end = m_dependencies.size();
        for (const Row& row : batch.rows) {
            end += row.controlCount + row.dataCount;
            const bool onDevice = row.op.onDevice();
            m_rows.append(
                {(onDevice ? m_deviceOps : m_trace.ops).append(row.op), row.controlCount, end, row.stored, onDevice});
            if (onDevice)
                m_trace.launches.push_back({row.correlation});
            m_tracks.try_emplace({row.op.track & 1, row.op.track >> 1}, none);
        }
        for (const std::uint64_t id : batch.dependencies)
            m_dependencies.append(id);
        for (const std::string& list : batch.groupLists)
            readGroupList(list, m_trace);
        for (const RecordRef record : batch.unreadable)
            m_trace.hostFile->report.add({record.offset(), "a message that is not a valid node", true});
    }

    void finish(const Progress& progress)
    {
        makeTracks();
        m_trace.madeBegin = m_trace.eventOnlyBegin = m_trace.deviceBegin = m_trace.ops.size();
        for (OpIndex nth{0}; nth < m_deviceOps.size(); m_deviceOps.releaseBefore(++nth))
            m_trace.ops.append(m_deviceOps[nth]);
        for (OpIndex index{0}; index < m_trace.ops.size(); ++index) {
            Op& op = m_trace.ops.edit(index);
            op.track = m_tracks.at({op.track & 1, op.track >> 1});
        }
        m_trace.graph->nodes.resize(m_rows.size());
        for (Index row = 0; row < m_rows.size(); ++row)
            m_trace.graph->nodes[opOf(row)] = m_rows[row].stored;
        for (Comm& comm : m_trace.comms)
            comm.op = opOf(comm.op);
        std::ranges::stable_sort(m_trace.comms, {}, &Comm::op);
        const auto ids = IdIndex<>::of(
            m_rows.size(), [this](Index row) { return m_trace.ops[opOf(row)].id; }, progress);
        listNodes(ids);
        resolveDependencies(ids);
        retypeHostOperators();
    }

private:
    /// Host ops go straight into the trace. Device ops wait until all of those are known.
    struct Placed {
        Index nth = 0;
        Index controlCount = 0;
        Index dependenciesEnd = 0; ///< In `m_dependencies`.
        StoredNode stored;
        bool onDevice = false;
    };

    OpIndex opOf(Index row) const
    {
        return m_rows[row].onDevice ? m_trace.deviceBegin + m_rows[row].nth : OpIndex(m_rows[row].nth);
    }

    /// Some versions of chakra_converter type the operators around a collective's kernel as collectives too.
    void retypeHostOperators()
    {
        const auto isOnDevice = [this](const Comm& comm) { return m_trace.ops[comm.op].onDevice(); };
        if (std::ranges::none_of(m_trace.comms, isOnDevice))
            return;
        const auto retyped = std::erase_if(m_trace.comms, [&](const Comm& comm) {
            const NameTraits traits = m_trace.names.traits(m_trace.ops[comm.op].name);
            const bool isAroundKernel = traits.commCall || traits.commRecord || traits.commAnnotation;
            const bool mistyped =
                !isOnDevice(comm) && isAroundKernel && comm.type == CommType::Unknown && comm.bytes < 0;
            if (mistyped)
                m_trace.commOmissions.emplace_back(comm.op, CommOmission::Mistyped);
            return mistyped;
        });
        if (retyped > 0)
            m_trace.notes.push_back(fmt::format("Rank {}: {} around the kernels of collectives had the type of a "
                                                "collective, with no size. Such an operator is exported as compute.",
                                                m_trace.rank, counted(retyped, "host operator")));
    }

    void makeTracks()
    {
        for (auto& [key, index] : m_tracks) {
            Track track;
            track.isStream = key.first != 0;
            track.number = key.second;
            track.tid = std::to_string(track.number);
            track.label = (track.isStream ? "stream " : "thread ") + track.tid;
            index = static_cast<TrackIndex>(m_trace.tracks.size());
            m_trace.tracks.push_back(std::move(track));
        }
    }

    void listNodes(const IdIndex<>& ids)
    {
        m_trace.graph->ops.reserve(m_rows.size());
        m_trace.byId.reserve(m_trace.deviceBegin);
        ids.forEachId([this](std::uint64_t, std::span<const Index> rows) {
            for (const Index row : rows) {
                if (row != rows.back()) { // the last counts, as in ASTRA-sim
                    m_trace.ops.edit(opOf(row)).shadowed = true;
                    m_trace.duplicates.emplace_back(opOf(row), opOf(rows.back()));
                }
                m_trace.graph->ops.push_back(opOf(row));
                if (opOf(row) < m_trace.deviceBegin)
                    m_trace.byId.push_back(opOf(row));
            }
        });
    }

    /// The kind and the evidence of an edge into the node of a row.
    std::pair<EdgeKind, EdgeOrigin> classify(Index row, const Op& from, const Op& to, bool control) const
    {
        if (!m_hasNotes)
            return {!control ? EdgeKind::Data : to.onDevice() ? EdgeKind::Launch : EdgeKind::Call, EdgeOrigin::Stored};
        const auto trackOf = [this](const Op& op) {
            return EtTrack{m_trace.tracks[op.track].isStream, m_trace.tracks[op.track].number};
        };
        if (const auto notes = m_notes.find(row); notes != m_notes.end()) {
            const Nanos lead = std::max<Nanos>(to.start, 0) - std::max<Nanos>(from.start, 0);
            for (const EdgeNote& note : notes->second) {
                if (note.from == trackOf(from) && note.lead == lead)
                    return {note.kind, note.origin};
            }
        }
        // An edge between tracks with no note was added after the export, or in adapting it.
        const EdgeKind kind = usualKind(control, trackOf(from), trackOf(to));
        return {kind, kind == EdgeKind::Data ? EdgeOrigin::Stored : EdgeOrigin::Recorded};
    }

    void resolveDependencies(const IdIndex<>& ids)
    {
        StoredGraph& et = *m_trace.graph;
        std::vector<std::pair<Index, DanglingDependency>> dangling; // with its row
        for (NodeIndex first{0}; first < m_rows.size(); first = first + EdgePage::capacity) {
            const Index count = std::min(EdgePage::capacity, m_rows.size() - first.value());
            EdgePageWriter writer(count, 2 * std::size_t{count});
            for (NodeIndex to = first; to < first + count; ++to) {
                const Index row = ids.rows()[to];
                const Index begin = row == 0 ? 0 : m_rows[row - 1].dependenciesEnd;
                Op& op = m_trace.ops.edit(et.ops[to]);
                for (Index at = begin; at < m_rows[row].dependenciesEnd; ++at) {
                    const auto found = ids.find(m_dependencies[at]);
                    if (found.empty()) {
                        dangling.push_back({row, {et.ops[to], m_dependencies[at]}});
                        continue;
                    }
                    const auto from = static_cast<NodeIndex>(&found.back() - ids.rows().data());
                    const bool control = at - begin < m_rows[row].controlCount;
                    const auto [kind, origin] = classify(row, m_trace.ops[et.ops[from]], op, control);
                    writer.put({from, kind, origin, control, !control});
                    et.anyBackwards = et.anyBackwards || from >= to;
                    if (control && op.parent == none && from != to && et.ops[from] < m_trace.deviceBegin)
                        op.parent = et.ops[from];
                }
                writer.endNode();
            }
            et.pages.push_back(std::make_shared<EdgePage>(writer.take()));
        }
        std::ranges::stable_sort(dangling, {}, &std::pair<Index, DanglingDependency>::first);
        for (const auto& each : dangling)
            m_trace.dangling.push_back(each.second);
    }

    Trace& m_trace;
    bool m_hasNotes;
    std::unordered_map<Index, std::vector<EdgeNote>> m_notes; ///< By row.
    Column<Placed> m_rows;
    OpRows m_deviceOps;
    Column<std::uint64_t> m_dependencies;
    std::map<std::pair<Index, Index>, TrackIndex> m_tracks;
};

void readMetadata(EtStream& stream, Trace& trace)
{
    EtMetadata metadata;
    const auto message = stream.next();
    if (!message || !parseMessage(*message, metadata))
        throw Failure(fmt::format("{} does not begin with an ET's metadata", trace.hostFile->source->name()));
    Json header = Json::object();
    for (const EtAttribute& attribute : metadata.attr())
        header[attribute.name()] = valueOf(attribute);
    readOwnGroups(header, trace);
    for (const Json& entry : parseJson(textOf(member(header, "iterations")))) {
        if (entry.is_array() && entry.size() == 2 && entry[0].is_string() && integerOf(entry[1]))
            trace.statedIterations.emplace_back(textOf(entry[0]), *integerOf(entry[1]));
    }
    trace.baseTime = std::clamp<Nanos>(integerOf(member(header, "base_time_ns")).value_or(0), 0, maxTime);
    trace.hostFile->report.setHeader(std::move(header));
}

} // namespace

void readEt(Trace& trace, Progress& progress)
{
    const Source& source = *trace.hostFile->source;
    FileReport& report = trace.hostFile->report;
    trace.traits = {.expectsLaunchers = false,
                    .expectsParents = false,
                    .durationsIncludeChildren = false,
                    .idsInLaunchOrder = true,
                    .statesEdges = true,
                    .duplicateRule = "The last node with each id counts, as in ASTRA-sim.",
                    .decodeRecord = etNodeJson};
    trace.graph.emplace();
    EtStream stream(source);
    readMetadata(stream, trace);

    EtAssembler assembler(trace);
    std::uint64_t reported = 0;
    runInOrder<Batch>(
        [&](Batch& batch) {
            constexpr std::size_t batchBytes = std::size_t{256} << 10;
            batch.bytes.clear();
            batch.records.clear();
            while (batch.bytes.size() < batchBytes) {
                const auto message = stream.next();
                if (!message)
                    break;
                const std::size_t prefix = stream.record().size() - message->size();
                batch.bytes.append(message->data() - prefix, stream.record().size());
                batch.records.push_back(stream.record());
            }
            const std::uint64_t stored = source.storedOffset(stream.fingerprint().bytes);
            progress.advance(stored - std::exchange(reported, stored));
            return !batch.records.empty();
        },
        [&](Batch& batch) {
            batch.rows.clear();
            batch.dependencies.clear();
            batch.comms.clear();
            batch.notes.clear();
            batch.groupLists.clear();
            batch.unreadable.clear();
            decode(batch, trace.names);
        },
        [&](Batch& batch) { assembler.add(batch); });
    source.checkUnchanged();
    assembler.finish(progress);
    report.fingerprint = stream.fingerprint();
    report.records = trace.ops.size();
    report.truncation = stream.cutShort() ? "it ends inside a message" : source.compressionFault();
}

} // namespace tracemend
