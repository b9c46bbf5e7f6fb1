#include "core/export/TrimmedTraces.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/JsonMender.h"
#include "core/base/Numbers.h"
#include "core/import/files/RecordStream.h"
#include "core/import/read/TrimFile.h"

#include <fmt/format.h>

#include <unordered_set>
#include <utility>

namespace tracemend {
namespace {

/// Writes a trace's header, and then its records one by one.
class TraceWriter {
public:
    /// It lists each record in `places`, as if the file began at `base`.
    TraceWriter(OutputFile& file, Json header, const char* recordsKey, WrittenRecords::List& places, std::uint64_t base)
        : m_file(file), m_places(places), m_base(base)
    {
        header.erase(recordsKey);
        header[recordsKey] = Json::array();
        m_text = jsonText(header);
        m_text.resize(m_text.size() - std::string_view("]}").size());
    }

    void add(std::uint64_t oldOffset, std::string_view record)
    {
        m_text += std::exchange(m_isFirst, false) ? "\n" : ",\n";
        m_places.emplace_back(oldOffset, RecordRef(m_base + m_sum.bytes + m_text.size(), record.size()));
        m_text += record;
        constexpr std::size_t bufferSize = std::size_t{256} << 10;
        if (m_text.size() > bufferSize)
            flush();
    }

    Fingerprint finish()
    {
        m_text += "\n]}\n";
        flush();
        return m_sum;
    }

private:
    void flush()
    {
        m_sum.add(m_text.data(), m_text.size());
        m_file.write(std::exchange(m_text, {}));
    }

    OutputFile& m_file;
    WrittenRecords::List& m_places;
    std::uint64_t m_base;
    Fingerprint m_sum;
    std::string m_text;
    bool m_isFirst = true;
};

std::string validRecord(const Source& source, RecordRef place, bool mended)
{
    std::string text = source.read(place.offset(), place.size());
    return mended ? mendJson(text).json : text;
}

/// The events of a device trace that a model keeps.
class KeptEvents {
public:
    explicit KeptEvents(const Model& model) : m_model(model), m_trace(*model.trace), m_ops(model.state.ops)
    {
        findWindow();
        for (OpIndex op{0}; op < m_ops.size(); ++op) {
            if (m_ops[op].event)
                m_opsByEvent.emplace_back(m_ops[op].event.offset(), op);
        }
        std::ranges::sort(m_opsByEvent);
        findCalls();
    }

    /// `none` for an event that is no op.
    OpIndex opOf(std::uint64_t offset) const
    {
        const auto found = std::ranges::lower_bound(m_opsByEvent, std::pair(offset, OpIndex()));
        return found != m_opsByEvent.end() && found->first == offset ? found->second : none;
    }

    /// A scope that the trim cuts has its record and no event, and so no time, unless the event is all that there is of
    /// it. What is unlinked stays, to be seen.
    bool keepsOp(OpIndex index) const
    {
        const Op& op = m_ops[index];
        const ExportStatus status = m_model.scope.statuses[index];
        const bool isLoose =
            status == ExportStatus::Unlinked || (op.kind == OpKind::EventOnly && op.annotation && !op.dropped);
        const bool isOnlyEvidence = status == ExportStatus::Clipped && !op.record;
        return status == ExportStatus::Kept || m_droppedLaunchers.contains(index) || isOnlyEvidence ||
               (isLoose && coversStart(op.start));
    }
    bool keepsCorrelation(std::uint64_t correlation) const { return m_correlations.contains(correlation); }
    bool coversStart(Nanos time) const { return m_model.state.trim.keepsAll() || (time >= m_begin && time < m_end); }

private:
    void findWindow()
    {
        for (OpIndex index{0}; index < m_trace.eventOnlyBegin; ++index) {
            if (const Op& op = m_ops[index]; op.timed() && m_model.scope.statuses[index] == ExportStatus::Kept) {
                m_begin = std::min(m_begin, op.start);
                m_end = std::max(m_end, op.end());
            }
        }
        // An iteration may be marked by an annotation that only the device trace has, and that begins before its ops.
        const auto& kept = m_model.state.trim.iterations;
        if (const OpIndex mark = kept ? m_model.iterations->list[kept->first].mark : none;
            mark != none && m_ops[mark].timed())
            m_begin = std::min(m_begin, m_ops[mark].start);
    }

    /// A launch goes with its device ops, and any other call with the operator around it.
    void findCalls()
    {
        for (CallIndex index{0}; index < m_trace.calls.size(); ++index) {
            const Call& call = m_trace.calls[index];
            const bool hasOperator =
                call.op != none && !m_ops[call.op].isRoot() && m_model.scope.statuses[call.op] != ExportStatus::Clipped;
            if (!call.hasWork && (hasOperator ? m_model.scope.kept(call.op) : !call.outside && coversStart(call.start)))
                m_correlations.insert(call.correlation);
        }
        for (OpIndex op = m_trace.deviceBegin; op < m_ops.size(); ++op) {
            if (keepsOp(op) && m_ops[op].parent == m_trace.ops[op].parent)
                m_correlations.insert(m_trace.launch(op).correlation);
        }
    }

    const Model& m_model;
    const Trace& m_trace;
    const OpRows& m_ops;
    std::set<OpIndex> m_droppedLaunchers = findDroppedLaunchers(m_model);
    Nanos m_begin = maxTime;
    Nanos m_end = noTime;
    std::vector<std::pair<std::uint64_t, OpIndex>> m_opsByEvent;
    std::unordered_set<std::uint64_t> m_correlations;
};

/// What the repairs change in an op's event. `shift` is from the file's times to the rank's.
std::string repairedEvent(const Model& model, OpIndex index, std::string text, Nanos shift)
{
    const Op& read = model.trace->ops[index];
    const auto change = model.state.overridden.find(index);
    const bool isWhatIf = change != model.state.overridden.end() && change->second.whole;
    const Op& op = (isWhatIf ? model.recorded() : model.state).ops[index];
    const bool hasNewTime =
        op.timed() && (op.start != read.start || op.duration != read.duration || op.badTime != read.badTime);
    const bool hasNewLauncher = op.onDevice() && op.parent != read.parent;
    if (!hasNewTime && !hasNewLauncher)
        return text;

    Json event = parseJson(text);
    if (hasNewLauncher) {
        const Json launcher = op.parent == none ? Json() : model.trace->eventJson(model.state.ops[op.parent].event);
        if (!member(event, "args").is_object())
            event["args"] = Json::object();
        event["args"]["External id"] = integerOf(member(member(launcher, "args"), "External id")).value_or(0);
    }
    // The times are written as text, since a double would lose their nanoseconds.
    event.erase("ts");
    event.erase("dur");
    return fmt::format(R"({{"ts": {}, "dur": {}, {})", microsText(op.start - shift), microsText(op.duration),
                       jsonText(event).substr(1));
}

class EventFilter final : public RecordParser {
public:
    EventFilter(const Model& model, const KeptEvents& kept, const TraceFile& file, Nanos shift, TraceWriter& writer)
        : m_model(model), m_kept(kept), m_file(file), m_shift(shift), m_writer(writer)
    {
    }

    void parse(fields::Object record) override
    {
        m_event = {};
        fields::forEach(record, [&](fields::Key key, fields::Value& value) {
            if (fields::is(key, "ph"))
                m_event.phase = fields::scalar(value);
            else if (fields::is(key, "cat"))
                m_event.category = fields::scalar(value);
            else if (fields::is(key, "pid"))
                m_event.pid = fields::scalar(value);
            else if (fields::is(key, "ts"))
                m_event.start = fields::time(value);
            else if (fields::is(key, "id"))
                m_event.flow = fields::id(value);
            else if (fields::is(key, "args") && fields::isObject(value))
                readArguments(value);
            else
                fields::check(value);
        });
        if (m_event.phase.size() != 1)
            fields::reject();
    }

    void keep(RecordRef place, bool mended) override
    {
        const OpIndex op = m_kept.opOf(m_file.base + place.offset());
        if (!m_file.holds(m_event.pid, m_event.rank) || !(op == none ? keepsOtherEvent() : m_kept.keepsOp(op)))
            return;
        std::string text = validRecord(*m_file.source, place, mended);
        m_records.emplace_back(m_file.base + place.offset(),
                               op == none ? std::move(text) : repairedEvent(m_model, op, std::move(text), m_shift));
    }

    void commit() override
    {
        for (const auto& [offset, record] : std::exchange(m_records, {}))
            m_writer.add(offset, record);
    }

private:
    void readArguments(fields::Value& arguments)
    {
        fields::forEach(arguments.get_object(), [&](fields::Key key, fields::Value& value) {
            const std::string_view text = fields::scalar(value, 2);
            if (fields::is(key, "correlation"))
                m_event.correlation = parseInteger(text).value_or(noId);
            else if (fields::is(key, "rank"))
                m_event.rank = text;
        });
    }

    bool keepsOtherEvent() const
    {
        if (m_event.phase == "M" || m_event.category == "Trace")
            return true;
        if (m_event.category == "ac2g" || m_event.category.starts_with("async"))
            return m_kept.keepsCorrelation(m_event.flow);
        if (m_event.correlation != noId)
            return m_kept.keepsCorrelation(m_event.correlation);
        const bool isOperator = m_event.category == "cpu_op" || m_event.category == "user_annotation";
        return (!isOperator || m_event.phase == "E") && m_kept.coversStart(addTime(m_event.start, m_shift));
    }

    struct Fields {
        std::string_view phase, category, pid, rank;
        Nanos start = noTime;
        std::uint64_t flow = noId;
        std::uint64_t correlation = noId;
    };

    const Model& m_model;
    const KeptEvents& m_kept;
    const TraceFile& m_file;
    Nanos m_shift;
    TraceWriter& m_writer;
    Fields m_event;
    std::vector<std::pair<std::uint64_t, std::string>> m_records;
};

/// The nearest op above one that has a record and is kept.
OpIndex keptRecordAbove(const Model& model, OpIndex op)
{
    const OpRows& ops = model.state.ops;
    op = ops[op].parent;
    for (Index steps = 0; op != none && steps < ops.size(); ++steps, op = ops[op].parent) {
        if (model.scope.kept(op) && ops[op].record)
            return op;
    }
    return none;
}

} // namespace

Json TrimWriter::headerOf(const TraceFile& file) const
{
    Json header = file.report.header();
    header[trimHeaderKey] = {{"tables", m_tables.empty() ? Json() : Json(m_tables)}};
    if (member(header, "distributedInfo").is_object())
        header["distributedInfo"]["rank"] = m_model.trace->rank;
    return header;
}

void TrimWriter::writeHostTrace(OutputFile& file)
{
    const Trace& trace = *m_model.trace;
    const OpRows& ops = m_model.state.ops;
    const std::set<OpIndex> droppedLaunchers = findDroppedLaunchers(m_model);
    const auto isWritten = [&](OpIndex op) {
        return ops[op].record && (m_model.scope.kept(op) || droppedLaunchers.contains(op) ||
                                  (ops[op].isRoot() && m_model.scope.statuses[op] == ExportStatus::Trimmed));
    };
    std::unordered_set<std::uint64_t> writtenIds;
    for (OpIndex op{0}; op < trace.madeBegin && !m_tables.empty(); ++op) {
        if (isWritten(op))
            writtenIds.insert(ops[op].id);
    }

    TraceWriter writer(file, headerOf(*trace.hostFile), "nodes", m_written.records, 0);
    m_progress.beginStage("Writing", trace.madeBegin);
    for (OpIndex index{0}; index < trace.madeBegin; ++index) {
        m_progress.advance(1);
        const Op& op = ops[index];
        if (!isWritten(index))
            continue;
        std::string text = validRecord(*trace.hostFile->source, op.record, op.mended);
        // The parent that a record states may be gone: dropped, or stale and in a step that was cut.
        if (const OpIndex parent = writtenIds.empty() ? none : keptRecordAbove(m_model, index); parent != none) {
            Json record = parseJson(text);
            Json& stated = record[record.contains("parent") ? "parent" : "ctrl_deps"];
            const auto statedId =
                static_cast<std::uint64_t>(integerOf(stated.is_array() ? element(stated, 0) : stated).value_or(0));
            if (op.parent != trace.ops[index].parent || !writtenIds.contains(statedId)) {
                stated = ops[parent].id;
                text = jsonText(record);
            }
        }
        writer.add(op.record.offset(), text);
    }
    trace.hostFile->source->checkUnchanged();
    m_written.files.push_back(writer.finish());
}

void TrimWriter::writeDeviceTrace(const TraceFile& device, OutputFile& file)
{
    const Nanos ownBase = m_model.trace->baseTime;
    const Nanos base = integerOf(member(device.report.header(), "baseTimeNanoseconds")).value_or(ownBase);
    const Nanos shift = std::clamp<Nanos>(base, 0, maxTime) - ownBase;
    const KeptEvents kept(m_model);
    TraceWriter writer(file, headerOf(device), "traceEvents", m_written.events, m_deviceBytes);
    m_progress.beginStage("Writing", device.source->storedSize());
    streamRecords(
        *device.source, RecordKind::DeviceEvent,
        [&] { return std::make_unique<EventFilter>(m_model, kept, device, shift, writer); }, m_progress,
        device.part.get());
    device.source->checkUnchanged();
    m_written.files.push_back(writer.finish());
    m_deviceBytes += m_written.files.back().bytes;
}

void TrimWriter::writeTables(OutputFile& file)
{
    writeTrimFile(*cutTrace(m_model, m_written), m_written.files, file, m_progress);
}

bool keepsAnyOf(const Model& model, const TraceFile& device)
{
    for (OpIndex op{0}; op < model.state.ops.size(); ++op) {
        const RecordRef event = model.state.ops[op].event;
        if (event && model.scope.kept(op) && &model.trace->fileOf(event) == &device)
            return true;
    }
    return false;
}

} // namespace tracemend
