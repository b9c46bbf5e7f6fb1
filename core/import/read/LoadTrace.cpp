#include "core/import/read/LoadTrace.h"

#include "core/base/JsonMender.h"
#include "core/base/Memory.h"
#include "core/base/Parallel.h"
#include "core/import/link/LinkTraces.h"
#include "core/import/read/DeviceReader.h"
#include "core/import/read/EtReader.h"
#include "core/import/read/LinkedTrace.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

void noteSchema(Trace& trace)
{
    const std::string schema = textOf(member(trace.hostFile->report.header(), "schema"));
    constexpr std::string_view known[] = {"1.0.1", "1.0.2", "1.0.3", "1.0.4", "1.1.0", "1.1.1"};
    if (std::ranges::count(known, std::string_view(schema).substr(0, schema.find('-'))) == 0)
        trace.notes.push_back(fmt::format("{} has the unknown schema \"{}\"; it was read by the shape of its records.",
                                          trace.hostFile->source->name(), shortened(schema)));
}

void readHostAndDevice(Trace& trace, Progress& progress)
{
    trace.traits.isPair = trace.hostFile && !trace.deviceFiles.empty();
    trace.traits.expectsTimes = trace.traits.isPair;
    HostRecords host;
    DeviceEvents device;
    parallelFor(2, [&](std::size_t side) {
        if (side == 0 && trace.hostFile)
            host = readHostRecords(*trace.hostFile, false, trace.names, progress);
        else if (side == 1)
            device = readDeviceEvents(trace.deviceFiles, trace.names, progress);
    });
    linkTraces(std::move(host), std::move(device), trace, progress);
}

void refuseIfEmpty(const Trace& trace)
{
    const TraceFile& first = *trace.files().front();
    if (trace.madeBegin > 0 || trace.deviceBegin < trace.ops.size())
        return;
    throw Failure(fmt::format("{} holds no operator and no device op{}", first.source->name(),
                              first.report.truncation.empty() ? "; was the profiler's schedule ever active?"
                                                              : ": " + first.report.truncation));
}

} // namespace

std::shared_ptr<const Trace> loadTrace(const RankInput& input, Progress& progress)
{
    auto trace = std::make_shared<Trace>();
    trace->rank = input.rank;
    trace->findings.absence = input.absence;
    trace->traits.decodeRecord = parseMended;
    if (input.host)
        trace->hostFile = TraceFile{std::make_shared<Source>(input.host->path), {}};
    for (const InputFile& device : input.devices)
        trace->deviceFiles.push_back({std::make_shared<Source>(device.path), {}, 0, device.mergedRank});
    std::uint64_t bytes = 0;
    for (const TraceFile* file : trace->files())
        bytes += file->source->storedSize();

    progress.beginStage("Reading", bytes);
    const InputKind kind = input.host ? input.host->kind : InputKind::Device;
    if (kind == InputKind::Et)
        readEt(*trace, progress);
    else if (kind == InputKind::Linked)
        adoptLinkedRecords(readHostRecords(*trace->hostFile, true, trace->names, progress), *trace, progress);
    else
        readHostAndDevice(*trace, progress);
    refuseIfEmpty(*trace);
    if (trace->hostFile && kind != InputKind::Et)
        noteSchema(*trace);
    for (const TraceFile* file : trace->files())
        file->source->dropCache();
    progress.check();
    giveBackMemory();
    return trace;
}

} // namespace tracemend
