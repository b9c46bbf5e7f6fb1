#include "core/import/read/RecordBatch.h"

#include "core/base/JsonMender.h"
#include "core/base/Numbers.h"
#include "core/import/files/JsonFields.h"
#include "core/import/read/HostRecordDecoder.h"

#include <fmt/format.h>

namespace tracemend {

using fields::is;
using fields::Key;
using fields::Value;

struct RecordBatch::Parser {
    simdjson::ondemand::parser json;
    std::string mended;
    RecordFields* out = nullptr;
    bool withOthers = false;

    static std::string_view unquoted(std::string_view token)
    {
        return token.starts_with('"') ? token.substr(1, token.size() - 2) : token;
    }

    bool setAttribute(std::string_view name, std::string_view text) const
    {
        if (name == "op_schema") {
            out->schema = unquoted(text);
            return true;
        }
        const auto* known = std::ranges::find(RecordFields::numberNames, name);
        if (known == RecordFields::numberNames.end())
            return false;
        if (const auto number = parseInteger(unquoted(text)))
            out->numbers[static_cast<std::size_t>(known - RecordFields::numberNames.begin())] =
                static_cast<std::int64_t>(*number);
        return true;
    }

    static std::string_view token(Value& value, std::size_t /*depth*/) { return fields::raw(value); }

    void part(bool isOutput, HostPart part, Value& value, std::size_t /*depth*/) const
    {
        if (part == HostPart::Strides)
            out->strides[isOutput ? 1 : 0] = fields::raw(value);
        else
            (isOutput ? out->outputs : out->inputs)[static_cast<std::size_t>(part)] = fields::raw(value);
    }

    void attribute(std::string_view name, std::string_view type, std::string_view content) const
    {
        content = content.empty() ? "null" : content;
        if (!setAttribute(unquoted(name), content) && withOthers && !name.empty())
            out->otherAttributes.insert(out->otherAttributes.end(),
                                        {name, type.empty() ? "\"string\"" : type, content});
    }

    void field(Key key, Value& value) const
    {
        if (is(key, "cat"))
            out->category = unquoted(fields::raw(value));
        else
            setAttribute(fields::keyText(key), fields::raw(value));
    }

    void readArgument(Key key, Value& value) const
    {
        if (is(key, "Concrete Inputs") || is(key, "Input Dims") || is(key, "Input type"))
            out->inputs[is(key, "Concrete Inputs") ? 0 : is(key, "Input Dims") ? 1 : 2] = fields::raw(value);
        else if (is(key, "Record function id") || is(key, "Sequence number") || is(key, "Fwd thread id"))
            setAttribute(is(key, "Sequence number") ? "seq_id"
                         : is(key, "Fwd thread id") ? "fw_tid"
                                                    : "rf_id",
                         fields::raw(value));
    }

    void readEvent(fields::Object event) const
    {
        fields::forEach(event, [this](Key key, Value& value) {
            if (is(key, "cat"))
                field(key, value);
            else if (is(key, "args") && fields::isObject(value))
                fields::forEach(value.get_object(), [this](Key name, Value& content) { readArgument(name, content); });
        });
    }
};

RecordBatch::RecordBatch() : m_parser(std::make_unique<Parser>()) {}

RecordBatch::~RecordBatch() = default;

void RecordBatch::load(const Trace& trace, const OpRows& ops, std::span<const OpIndex> wanted)
{
    struct Request {
        const TraceFile* file;
        std::uint64_t offset;
        std::size_t slot;
    };
    m_trace = &trace;
    m_slots.clear();
    std::vector<Request> requests;
    for (const OpIndex index : wanted) {
        const Op& op = ops[index];
        const RecordRef place = op.record ? op.record : op.event;
        if (const TraceFile* file = op.record ? &*trace.hostFile : place ? &trace.fileOf(place) : nullptr)
            requests.push_back({file, place.offset() - file->base, m_slots.size()});
        m_slots.push_back({&op, 0, place.size()});
    }
    std::ranges::sort(requests, [](const Request& a, const Request& b) {
        return a.file != b.file ? std::less<>()(a.file, b.file) : a.offset < b.offset;
    });

    constexpr std::uint64_t worthSkipping = 4096;
    std::size_t used = 0;
    for (std::size_t first = 0, last = 0; first < requests.size(); first = last) {
        const std::uint64_t begin = requests[first].offset;
        std::uint64_t end = begin;
        for (; last < requests.size() && requests[last].file == requests[first].file &&
               requests[last].offset <= end + worthSkipping;
             ++last) {
            m_slots[requests[last].slot].at = used + (requests[last].offset - begin);
            end = std::max(end, requests[last].offset + m_slots[requests[last].slot].size);
        }
        m_bytes.resize(std::max(m_bytes.size(), used + (end - begin) + simdjson::SIMDJSON_PADDING));
        const Source& source = *requests[first].file->source;
        if (source.read(begin, m_bytes.data() + used, end - begin) != end - begin)
            throw Failure(fmt::format("{} has become shorter since it was opened", source.name()));
        used += end - begin;
    }
    for (const TraceFile* file : trace.files())
        file->source->checkUnchanged();
}

[[gnu::flatten]] const RecordFields& RecordBatch::fields(std::size_t slot, bool withOtherAttributes)
{
    const Op& op = *m_slots[slot].op;
    m_fields = {};
    m_fields.numbers[RecordFields::scope] = op.annotation || op.isRoot() ? 7 : 0;
    m_fields.numbers[RecordFields::thread] = op.track == none ? 0 : m_trace->tracks[op.track].number;
    std::string_view json = text(slot);
    if (json.empty())
        return m_fields;
    if (op.mended) {
        std::string& mended = m_parser->mended = mendJson(json).json;
        const std::size_t size = mended.size();
        mended.resize(size + simdjson::SIMDJSON_PADDING);
        json = {mended.data(), size};
    }
    m_parser->out = &m_fields;
    m_parser->withOthers = withOtherAttributes;
    try {
        simdjson::ondemand::document document =
            m_parser->json.iterate(json.data(), json.size(), json.size() + simdjson::SIMDJSON_PADDING);
        if (op.record)
            decodeHostRecord(document.get_object(), *m_parser);
        else
            m_parser->readEvent(document.get_object());
    } catch (const simdjson::simdjson_error&) {
        throw Failure(fmt::format("the record of {} is no longer what was read; has its file changed?",
                                  shortened(m_trace->names[op.name])));
    }
    return m_fields;
}

} // namespace tracemend
