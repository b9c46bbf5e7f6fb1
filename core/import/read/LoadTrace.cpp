#include "core/import/read/LoadTrace.h"

#include "core/base/JsonMender.h"
#include "core/base/Memory.h"
#include "core/base/Parallel.h"
#include "core/import/index/PartReader.h"
#include "core/import/link/LinkTraces.h"
#include "core/import/read/DeviceReader.h"
#include "core/import/read/EtReader.h"
#include "core/import/read/LinkedTrace.h"
#include "core/import/read/TrimFile.h"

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
            host = trace.excerpt ? readHostPart(trace, progress)
                                 : readHostRecords(*trace.hostFile, false, trace.names, progress);
        else if (side == 1)
            device = trace.excerpt ? readDevicePart(trace, progress)
                                   : readDeviceEvents(trace.deviceFiles, trace.names, progress);
    });
    trace.findings.hadHalves = device.hadHalves;
    linkTraces(std::move(host), std::move(device), trace, progress);
    applyTrimFile(trace, progress);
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

std::shared_ptr<Trace> openFiles(const RankInput& input)
{
    auto trace = std::make_shared<Trace>();
    trace->rank = input.rank;
    trace->findings.absence = input.absence;
    trace->findings.emptyRank = input.emptyRank;
    trace->traits.decodeRecord = parseMended;
    if (input.host)
        trace->hostFile = TraceFile{std::make_shared<Source>(input.host->path), {}};
    for (const InputFile& device : input.devices)
        trace->deviceFiles.push_back({std::make_shared<Source>(device.path), {}, 0, device.mergedRank});
    return trace;
}

void beginReading(const Trace& trace, const char* stage, Progress& progress)
{
    std::uint64_t bytes = 0;
    for (const TraceFile* file : trace.files())
        bytes += file->source->storedSize();

    progress.beginStage(stage, bytes);
}

/// Whether a part holds something that only the whole capture explains.
bool needsWhole(const Trace& part)
{
    const auto isDamaged = [](const TraceFile* file) {
        return file->report.damageCount > 0 || !file->report.truncation.empty() ||
               file->report.header().contains(trimHeaderKey);
    };
    const LinkFindings& findings = part.findings;
    if (std::ranges::any_of(part.files(), isDamaged) || !part.duplicates.empty() || findings.processes > 1 ||
        findings.hadHalves || findings.launchesAreFlows || findings.otherStep || findings.lookAlike)
        return true;
    // The sizes of what a graph communicates are with its capture, which may be anywhere.
    const auto isOfUnknownGraph = [&](const Comm& comm) {
        const CallIndex call = part.ops[comm.op].onDevice() ? part.launch(comm.op).call : none;
        return !comm.isComplete() && call != none && part.names.traits(part.calls[call].name).graphLaunch;
    };
    return std::ranges::any_of(part.comms, isOfUnknownGraph) &&
           fileContains(part.deviceFiles.front().source->path(), "BeginCapture");
}

void read(const RankInput& input, Trace& trace, Progress& progress)
{
    const InputKind kind = input.host ? input.host->kind : InputKind::Device;
    if (kind == InputKind::Et)
        readEt(trace, progress);
    else if (kind == InputKind::Linked)
        adoptLinkedRecords(readHostRecords(*trace.hostFile, true, trace.names, progress), trace, progress);
    else
        readHostAndDevice(trace, progress);
    refuseIfEmpty(trace);
    if (trace.hostFile && kind != InputKind::Et)
        noteSchema(trace);
    for (const TraceFile* file : trace.files())
        file->source->dropCache();
    progress.check();
    giveBackMemory();
}

} // namespace

std::shared_ptr<const Trace> loadTrace(const RankInput& input, Progress& progress)
{
    const std::shared_ptr<Trace> trace = openFiles(input);
    beginReading(*trace, "Reading", progress);
    read(input, *trace, progress);
    return trace;
}

std::shared_ptr<const Trace> loadPart(const RankInput& input, const PartRequest& request, const Trace* earlier,
                                      Progress& progress)
{
    const std::shared_ptr<Trace> trace = openFiles(input);
    if (!isWorthIndexing(*trace) || (input.host && input.host->kind != InputKind::Host))
        return loadTrace(input, progress);
    const bool hasIndex = earlier && earlier->excerpt && earlier->excerpt->annotation == request.annotation;
    beginReading(*trace, "Indexing", progress);
    const auto index = hasIndex ? earlier->excerpt->index : indexCapture(*trace, request.annotation, progress);
    if (!index || (request.iterations && request.iterations->second >= index->whole.marks.size()))
        return loadTrace(input, progress);

    Excerpt& excerpt = trace->excerpt.emplace(index->whole);
    excerpt.typical = index->typicalIteration();
    std::tie(excerpt.first, excerpt.last) = request.iterations.value_or(std::pair(excerpt.typical, excerpt.typical));
    excerpt.index = index;
    if (trace->hostFile)
        trace->hostFile->source = index->hostSource;
    trace->deviceFiles.front().source = index->deviceSource;
    progress.beginStage("Reading");
    read(input, *trace, progress);
    return needsWhole(*trace) ? loadTrace(input, progress) : trace;
}

} // namespace tracemend
