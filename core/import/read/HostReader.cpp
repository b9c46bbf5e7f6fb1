#include "core/import/read/HostReader.h"

#include "core/import/files/RecordStream.h"
#include "core/import/read/TensorUses.h"

namespace tracemend {
namespace {

using fields::is;
using fields::Key;
using fields::Value;

constexpr std::uint64_t userScope = 7;

/// The fields that may stand at the top level or among the `attrs`.
enum class Attribute : std::uint8_t { Other, RecordId, Sequence, Thread, Scope };

Attribute attributeOf(std::string_view name)
{
    return name == "rf_id"    ? Attribute::RecordId
           : name == "seq_id" ? Attribute::Sequence
           : name == "tid"    ? Attribute::Thread
           : name == "scope"  ? Attribute::Scope
                              : Attribute::Other;
}

void applyState(std::string_view letters, Op& op)
{
    const auto has = [letters](char letter) { return letters.find(letter) != std::string_view::npos; };
    op.outside = has('o');
    op.enclosing = has('n');
    op.estimated = has('e');
    op.edited = has('d');
    op.badTime = has('b');
    op.unrecorded = has('u');
    op.unwound = has('x');
    if (has('p'))
        op.kind = OpKind::Placeholder;
    if (has('v'))
        op.kind = OpKind::EventOnly;
}

class HostParser final : public RecordParser {
public:
    HostParser(HostRecords& out, bool linked, Names& names) : m_out(out), m_linked(linked), m_names(names) {}

    void parse(fields::Object record) override
    {
        m_row = {};
        m_row.op.name = none;
        m_extras.rewind();
        m_handOff = m_inferredHandOff = noId;
        m_state = {};
        m_recordTensors.clear();
        m_touchesData = true;
        bool onDevice = false;
        fields::forEach(record, [&](Key key, Value& value) {
            if (is(key, "id"))
                m_row.op.id = fields::id(value);
            else if (is(key, "name"))
                readName(fields::scalar(value));
            else if (is(key, "ctrl_deps") || is(key, "parent"))
                readParent(value);
            else if (is(key, "attrs") && fields::isArray(value))
                readAttributes(value);
            else if (is(key, "inputs") || is(key, "outputs"))
                readTensors(value, is(key, "outputs"));
            else if (m_linked && is(key, "cat"))
                onDevice = fields::scalar(value) != "null";
            else if (!m_linked || !readLinkedField(key, value))
                setAttribute(attributeOf(fields::keyText(key)), fields::scalar(value));
        });
        if (m_row.op.id == noId || m_row.op.name == none)
            fields::reject();
        if (onDevice)
            m_row.op.kind = OpKind::Device;
        if (m_linked)
            finishLinked();
    }

    void keep(RecordRef place, bool mended) override
    {
        m_row.op.record = place;
        m_row.op.mended = mended;
        for (TensorUse& use : m_recordTensors) {
            use.op = row();
            if (m_touchesData)
                m_tensors.push_back(use);
        }
        m_rows.push_back(m_row);
        m_extras.mark();
    }

    void commit() override
    {
        const Index first = m_out.ops.size();
        for (const Row& row : m_rows) {
            const OpIndex index = m_out.ops.append(row.op);
            m_out.keys.append(row.keys);
            if (m_linked)
                m_out.linked.append(row.linked);
            m_out.linkedByParam |= row.byParam;
            if (row.hasComm)
                m_out.rowsWithComm.push_back(index);
        }
        m_extras.rewind();
        for (StatedDependency dependency : m_extras.dependencies) {
            dependency.row = dependency.row + first;
            m_out.dependencies.push_back(dependency);
        }
        for (Sync sync : m_extras.syncs) {
            sync.call = sync.call + m_out.calls.size();
            m_out.syncs.push_back(sync);
        }
        for (Call call : m_extras.calls) {
            call.op = call.op + first;
            m_out.calls.push_back(call);
        }
        for (TensorUse& use : m_tensors) {
            use.op = use.op + first;
            m_out.tensors.append(use);
        }
        m_tensors.clear();
        m_rows.clear();
        m_extras = {};
    }

private:
    struct Row {
        Op op;
        HostKeys keys;
        LinkedFields linked;
        bool hasComm = false;
        bool byParam = false;
    };

    /// The lists that a record adds to, and how much of them belongs to records that were kept.
    struct Extras {
        std::vector<StatedDependency> dependencies;
        std::vector<Call> calls;
        std::vector<Sync> syncs;
        std::size_t kept[3] = {};

        void mark()
        {
            kept[0] = dependencies.size();
            kept[1] = calls.size();
            kept[2] = syncs.size();
        }
        void rewind()
        {
            dependencies.resize(kept[0]);
            calls.resize(kept[1]);
            syncs.resize(kept[2]);
        }
    };

    OpIndex row() const { return OpIndex(m_rows.size()); }

    void readName(std::string_view name)
    {
        m_row.op.name = m_names.intern(name);
        m_row.op.kind = hostKindOf(name);
        m_touchesData = !touchesNoData(name);
    }

    void readTensors(Value& side, bool isOutput)
    {
        if (m_linked || !m_touchesData)
            fields::check(side);
        else
            readTensorUses(side, isOutput, m_recordTensors);
    }

    void readParent(Value& value)
    {
        if (!fields::isArray(value)) {
            m_row.keys.parentId = fields::id(value);
            return;
        }
        for (Value parent : value.get_array())
            m_row.keys.parentId = std::min(m_row.keys.parentId, fields::id(parent));
    }

    void readAttributes(Value& list)
    {
        for (Value item : list.get_array()) {
            Attribute attribute = Attribute::Other;
            std::string_view content;
            fields::forEach(item.get_object(), [&](Key key, Value& value) {
                if (is(key, "name"))
                    attribute = attributeOf(fields::scalar(value));
                else if (is(key, "value"))
                    content = fields::scalar(value);
                else if (is(key, "id")) // a record that cut this one short
                    fields::reject();
                else
                    fields::check(value);
            });
            setAttribute(attribute, content);
        }
    }

    void setAttribute(Attribute attribute, std::string_view text)
    {
        const auto number = attribute == Attribute::Other ? std::nullopt : parseInteger(text);
        if (!number)
            return;
        if (attribute == Attribute::RecordId)
            m_row.keys.recordId = *number;
        else if (attribute == Attribute::Sequence)
            m_row.keys.sequence = static_cast<std::int32_t>(*number);
        else if (attribute == Attribute::Thread)
            m_row.keys.thread = static_cast<Index>(*number);
        else
            m_row.op.annotation = *number == userScope;
    }

    bool readLinkedField(Key key, Value& value)
    {
        if (is(key, "ts"))
            m_row.op.start = fields::time(value);
        else if (is(key, "inclusive_dur"))
            m_row.op.duration = fields::time(value);
        else if (is(key, "dur"))
            readParamDuration(value);
        else if (is(key, "args") && fields::isObject(value))
            readKernelArguments(value);
        else if (is(key, "stream"))
            m_row.linked.stream = static_cast<std::int64_t>(fields::id(value));
        else if (is(key, "inter_thread_dep"))
            m_handOff = fields::id(value);
        else if (is(key, "sync_dep") || is(key, "sync_dep_to"))
            readDependencies(value, EdgeKind::HostWait, is(key, "sync_dep_to"));
        else if (is(key, "tensors_from"))
            readDependencies(value, EdgeKind::Tensor, false);
        else if (is(key, "inferred_dep"))
            m_inferredHandOff = fields::id(value);
        else if (is(key, "host_id"))
            m_row.linked.hostId = fields::id(value);
        else if (is(key, "correlation"))
            m_row.linked.correlation = fields::id(value);
        else if (is(key, "lane"))
            m_row.linked.track = TrackIndex(fields::id(value));
        else if (is(key, "state"))
            m_state = fields::scalar(value);
        else if (is(key, "awaits"))
            m_extras.dependencies.push_back({row(), fields::id(value), EdgeKind::Data, false, true});
        else if (is(key, "calls") && fields::isArray(value))
            readCalls(value);
        else
            return readCommMark(key, value);
        return true;
    }

    void readParamDuration(Value& value)
    {
        m_row.op.duration = fields::time(value);
        m_row.byParam = true;
    }

    /// PARAM keeps a kernel's event as it was.
    void readKernelArguments(Value& arguments)
    {
        fields::forEach(arguments.get_object(), [this](Key key, Value& value) {
            if (is(key, "stream"))
                m_row.linked.stream = static_cast<std::int64_t>(fields::id(value));
            else if (is(key, "correlation"))
                m_row.linked.correlation = fields::id(value);
            else
                fields::check(value);
        });
    }

    bool readCommMark(Key key, Value& value)
    {
        if (!is(key, "comm"))
            return false;
        fields::check(value);
        return m_row.hasComm = true;
    }

    void readDependencies(Value& list, EdgeKind kind, bool reversed)
    {
        if (!fields::isArray(list))
            return fields::check(list);
        for (Value id : list.get_array())
            m_extras.dependencies.push_back({row(), fields::id(id), kind, reversed, false});
    }

    /// Each is [name, ts, dur, correlation, track], and then [stream, awaited stream, recorded at] if it has a sync.
    void readCalls(Value& list)
    {
        for (Value entry : list.get_array()) {
            std::string_view cells[8];
            std::size_t count = 0;
            for (Value cell : entry.get_array())
                cells[std::min(count++, std::size(cells) - 1)] = fields::scalar(cell);
            const auto track = [](std::string_view text) { return TrackIndex(parseInteger(text).value_or(none)); };
            Call call;
            call.name = m_names.intern(cells[0]);
            call.start = parseMicros(cells[1]).value_or(noTime);
            call.duration = std::clamp<Nanos>(parseMicros(cells[2]).value_or(0), 0, maxDuration);
            call.correlation = parseInteger(cells[3]).value_or(noId);
            call.track = track(cells[4]);
            call.op = row();
            if (call.start <= 0)
                fields::reject();
            if (count == std::size(cells))
                m_extras.syncs.push_back({CallIndex(m_extras.calls.size()), track(cells[5]), track(cells[6]),
                                          parseMicros(cells[7]).value_or(noTime)});
            m_extras.calls.push_back(call);
        }
    }

    void finishLinked()
    {
        Op& op = m_row.op;
        applyState(m_state, op);
        // PARAM gives an operator that it could not time a neighbour's start, and no duration.
        if (m_row.byParam && op.duration == 0 && !op.onDevice())
            op.start = noTime;
        if (m_handOff != noId && m_handOff != m_inferredHandOff)
            m_extras.dependencies.push_back({row(), m_handOff, EdgeKind::HandOff, false, false});
        if (op.timed() && (op.start <= 0 || op.duration < 0 || op.duration > maxDuration))
            op.badTime = true;
        if (op.start <= 0)
            op.start = noTime;
        if (!op.timed() || op.duration < 0 || op.duration > maxDuration)
            op.duration = 0;
        op.evidence = op.timed() ? Evidence::Stored : Evidence::None;
    }

    HostRecords& m_out;
    bool m_linked;
    NameCache m_names;
    Row m_row;
    std::uint64_t m_handOff = noId;
    std::uint64_t m_inferredHandOff = noId;
    std::string_view m_state;
    bool m_touchesData = true;
    std::vector<TensorUse> m_recordTensors;
    std::vector<TensorUse> m_tensors; ///< Of `m_rows`.
    std::vector<Row> m_rows;
    Extras m_extras;
};

} // namespace

OpKind hostKindOf(std::string_view name)
{
    if (name.starts_with("[pytorch|profiler|execution_"))
        return name.ends_with("|process]")  ? OpKind::Process
               : name.ends_with("|thread]") ? OpKind::Thread
                                            : OpKind::Operator;
    return name.starts_with("## process_group:init") ? OpKind::GroupInit : OpKind::Operator;
}

std::string stateLetters(const Op& op)
{
    const std::pair<bool, char> flags[] = {{op.outside, 'o'},
                                           {op.enclosing, 'n'},
                                           {op.estimated, 'e'},
                                           {op.edited, 'd'},
                                           {op.badTime, 'b'},
                                           {op.unrecorded, 'u'},
                                           {op.unwound, 'x'},
                                           {op.kind == OpKind::Placeholder, 'p'},
                                           {op.kind == OpKind::EventOnly, 'v'}};
    std::string letters;
    for (const auto& [set, letter] : flags) {
        if (set)
            letters += letter;
    }
    return letters;
}

HostRecords readHostRecords(TraceFile& file, bool linked, Names& names, Progress& progress)
{
    HostRecords records;
    file.report = streamRecords(
        *file.source, RecordKind::HostNode, [&] { return std::make_unique<HostParser>(records, linked, names); },
        progress);
    return records;
}

} // namespace tracemend
