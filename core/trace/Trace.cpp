#include "core/trace/Trace.h"

#include "core/io/JsonMender.h"
#include "core/trace/EtMessages.h"

namespace tracemend {

bool Trace::truncated() const
{
    return std::ranges::any_of(files(), [](const TraceFile* file) { return !file->report.truncation.empty(); });
}

std::vector<const TraceFile*> Trace::files() const
{
    std::vector<const TraceFile*> result;
    if (hostFile)
        result.push_back(&*hostFile);
    for (const TraceFile& file : deviceFiles)
        result.push_back(&file);
    return result;
}

const TraceFile& Trace::fileOf(RecordRef event) const
{
    return *std::prev(std::ranges::upper_bound(deviceFiles, event.offset(), {}, &TraceFile::base));
}

std::string Trace::recordText(RecordRef record) const
{
    hostFile->source->checkUnchanged();
    return hostFile->source->read(record.offset(), record.size());
}

std::string Trace::eventText(RecordRef event) const
{
    const TraceFile& file = fileOf(event);
    file.source->checkUnchanged();
    return file.source->read(event.offset() - file.base, event.size());
}

Json Trace::recordJson(const Op& op) const
{
    if (!op.record)
        return {};
    return kind == TraceKind::Et ? etNodeJson(recordText(op.record)) : parseMended(recordText(op.record));
}

Json Trace::eventJson(RecordRef event) const
{
    return event ? parseMended(eventText(event)) : Json();
}

const Json& hostField(const Json& record, const char* name)
{
    if (const Json& attributes = member(record, "attrs"); attributes.is_array()) {
        for (const Json& attribute : attributes) {
            if (const Json& key = member(attribute, "name");
                key.is_string() && key.get_ref<const std::string&>() == name)
                return member(attribute, "value");
        }
    }
    return member(record, name);
}

const Json& hostIo(const Json& record, const char* side, const char* part)
{
    const std::string wholeKey = std::string(side) + 's';
    const std::string partKey = std::string(side) + '_' + part;
    const Json& whole = member(record, wholeKey.c_str());
    if (whole.is_object())
        return member(whole, part);
    return std::string_view(part) == "values" ? whole : member(record, partKey.c_str());
}

} // namespace tracemend
