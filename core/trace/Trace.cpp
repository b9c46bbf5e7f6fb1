#include "core/trace/Trace.h"

#include "core/base/JsonMender.h"

namespace tracemend {

const Sync* Trace::syncOf(CallIndex call) const
{
    const auto found = std::ranges::lower_bound(syncs, call, {}, &Sync::call);
    return found != syncs.end() && found->call == call ? &*found : nullptr;
}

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
    return traits.decodeRecord(recordText(op.record));
}

Json Trace::eventJson(RecordRef event) const
{
    return event ? parseMended(eventText(event)) : Json();
}

} // namespace tracemend
