#include "core/import/read/HostReader.h"

#include "core/base/Numbers.h"
#include "core/import/files/RecordStream.h"
#include "core/import/read/HostRecordDecoder.h"
#include "core/import/read/LinkedFieldReader.h"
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

class HostParser final : public RecordParser {
public:
    HostParser(HostRecords& out, bool linked, Names& names) : m_out(out), m_names(names)
    {
        if (linked)
            m_linked.emplace(m_names);
    }

    [[gnu::flatten]] void parse(fields::Object record) override
    {
        m_row = {};
        m_row.op.name = none;
        m_recordTensors.uses.clear();
        m_touchesData = true;
        if (m_linked)
            m_linked->beginRecord();
        decodeHostRecord(record, *this);
        if (m_row.op.id == noId || m_row.op.name == none)
            fields::reject();
        if (m_linked)
            m_linked->endRecord(m_row.op);
    }

    void keep(RecordRef place, bool mended) override
    {
        m_row.op.record = place;
        m_row.op.mended = mended;
        for (TensorUse& use : m_recordTensors.uses) {
            use.op = OpIndex(m_rows.size());
            if (m_touchesData)
                m_tensors.push_back(use);
        }
        m_rows.push_back(m_row);
        if (m_linked)
            m_linked->keepRecord();
    }

    void commit() override
    {
        const Index first = m_out.ops.size();
        if (m_linked)
            m_linked->commit(m_out);
        for (const Row& row : m_rows) {
            m_out.ops.append(row.op);
            m_out.keys.append(row.keys);
        }
        for (TensorUse& use : m_tensors) {
            use.op = use.op + first;
            m_out.tensors.append(use);
        }
        m_out.anyTensorOnDevice = m_out.anyTensorOnDevice || m_recordTensors.anyOnDevice;
        m_tensors.clear();
        m_rows.clear();
    }

    // What decodeHostRecord() calls. Every value is checked, so that damage is found now and not in the export.

    static std::string_view token(Value& value, std::size_t depth) { return fields::scalar(value, depth); }

    void part(bool isOutput, HostPart part, Value& value, std::size_t depth)
    {
        if (part == HostPart::Values && m_touchesData && !m_linked)
            readTensorUses(value, isOutput, depth, m_recordTensors);
        else
            token(value, depth);
    }

    void attribute(std::string_view name, std::string_view /*type*/, std::string_view content)
    {
        setAttribute(attributeOf(name), content);
    }

    void field(Key key, Value& value)
    {
        if (is(key, "id"))
            m_row.op.id = fields::id(value);
        else if (is(key, "name"))
            readName(fields::scalar(value));
        else if (is(key, "ctrl_deps") || is(key, "parent"))
            readParent(value);
        else if (!m_linked || !m_linked->readField(key, value))
            setAttribute(attributeOf(fields::keyText(key)), fields::scalar(value));
    }

private:
    struct Row {
        Op op;
        HostKeys keys;
    };

    void readName(std::string_view name)
    {
        m_row.op.name = m_names.intern(name);
        m_row.op.kind = hostKindOf(name);
        m_touchesData = !touchesNoData(name);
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

    HostRecords& m_out;
    NameCache m_names;
    std::optional<LinkedFieldReader> m_linked;
    Row m_row;
    bool m_touchesData = true;
    RecordTensors m_recordTensors;
    std::vector<TensorUse> m_tensors; ///< Of `m_rows`.
    std::vector<Row> m_rows;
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

HostRecords readHostRecords(TraceFile& file, bool linked, Names& names, Progress& progress)
{
    HostRecords records;
    file.report = streamRecords(
        *file.source, RecordKind::HostNode, [&] { return std::make_unique<HostParser>(records, linked, names); },
        progress, file.part.get());
    return records;
}

} // namespace tracemend
