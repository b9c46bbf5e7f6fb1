#include "core/import/link/LinkTraces.h"

#include "core/base/Json.h"
#include "core/base/Parallel.h"
#include "core/import/comm/Communication.h"
#include "core/import/link/DeviceLinks.h"
#include "core/import/link/Estimates.h"
#include "core/import/link/ForkedWriters.h"
#include "core/import/link/HostTree.h"
#include "core/import/link/NestByTime.h"
#include "core/import/link/TensorFlows.h"
#include "core/import/link/UnrecordedOperators.h"

#include <utility>

namespace tracemend {
namespace {

void noteDeviceFindings(const DeviceEvents& device, Trace& trace)
{
    constexpr std::size_t mostListed = 1000;
    LinkFindings& findings = trace.findings;
    std::vector<Index> operatorsOnTrack(device.tracks.size());
    for (const Column<Event>* table : {&device.operators, &device.calls, &device.deviceOps}) {
        for (Index row = 0; row < table->size(); ++row) {
            const Event& event = (*table)[row];
            operatorsOnTrack[event.track] += table == &device.operators ? 1 : 0;
            if (!event.hasArgs && findings.eventsWithoutArgs++ < mostListed)
                findings.argless.push_back(event.place);
        }
    }
    if (!device.operators.empty())
        findings.devicePid =
            device.tracks[TrackIndex(std::ranges::max_element(operatorsOnTrack) - operatorsOnTrack.begin())].pid;
}

void adoptEvent(Op& op, const Event& event, Evidence evidence)
{
    Op timed = opOfEvent(event);
    timed.record = op.record;
    timed.id = op.id;
    timed.name = op.name;
    timed.parent = op.parent;
    timed.kind = op.kind;
    timed.evidence = evidence;
    timed.mended = timed.mended || op.mended;
    timed.annotation = timed.annotation || op.annotation;
    timed.shadowed = op.shadowed;
    op = timed;
}

/// Moves the host records into the trace, each with its event if it has one. Returns the op of each timed operator.
std::vector<OpIndex> linkHostRecords(HostRecords host, const DeviceEvents& device, const EventTree& tree,
                                     Overlap& overlap, Trace& trace, Progress& progress)
{
    trace.findings.hostPid = textOf(member(trace.hostFile->report.header(), "pid"));
    trace.madeBegin = host.ops.size();
    restoreBackslashes(host, trace.names);
    const NameMatch match(trace.names);
    const LinkInput input{host, device, tree, trace.names, match, progress};
    HostLinks links(host.ops.size(), device.operators.size());
    std::vector<Index> writers;
    {
        IdIndex<OpIndex> ids;
        parallelFor(2, [&](std::size_t task) {
            if (task == 0)
                linkByRecordId(input, links, trace.findings);
            else
                ids = IdIndex<OpIndex>::of(
                    host.ops.size(), [&](OpIndex op) { return host.ops[op].id; }, progress);
        });
        progress.check();
        bool repeats = false;
        ids.forEachId([&](std::uint64_t, std::span<const OpIndex> ops) { repeats = repeats || ops.size() > 1; });
        if (repeats)
            writers = separateWriters(host, trace.hostFile->report, links, trace.findings, progress);
        progress.check();
        buildHostTree(host, ids, writers, links, false, trace);
    }
    progress.check();
    links.eventOf.resize(host.ops.size(), none);
    links.evidence.resize(host.ops.size(), Evidence::None);
    if (!device.operators.empty())
        linkByStructure(input, trace.byId, links, trace.findings);
    progress.check();
    for (OpIndex op{0}; op < host.ops.size(); ++op) {
        if (links.eventOf[op] != none)
            adoptEvent(host.ops.edit(op), device.operators[links.eventOf[op]], links.evidence[op]);
    }
    progress.check();
    placeOnTracks(host, writers, trace);
    if (trace.traits.isPair) {
        overlap = Overlap(host.ops, device, links, trace);
        addUnrecordedOperators(host.ops, input, overlap, links, trace);
        nestByTime(host.ops, input, links, trace);
        markOutsideOverlap(host.ops, device, links, trace);
    }
    trace.ops = std::move(host.ops);
    return std::move(links.opOf);
}

/// With no host trace, the timed operators are the host ops, numbered as they started.
std::vector<OpIndex> adoptOwnEvents(const DeviceEvents& device, const EventTree& tree, Trace& trace)
{
    std::vector<OpIndex> opOf(device.operators.size());
    for (Index row = 0; row < device.operators.size(); ++row) {
        Op op = opOfEvent(device.operators[row]);
        op.evidence = op.timed() ? Evidence::OwnEvent : Evidence::None;
        op.parent = OpIndex(tree.parent[row]); // each event becomes the op of the same number
        opOf[row] = trace.ops.append(op);
    }
    trace.madeBegin = trace.ops.size();
    trace.byId.push_back(trace.process = trace.ops.append(madeRoot(OpKind::Process, 0, trace.names)));
    std::vector<OpIndex> operators;
    for (OpIndex op{0}; op < trace.madeBegin; ++op) {
        if (!trace.ops[op].timed())
            operators.push_back(op);
    }
    for (const std::vector<Index>& track : tree.byTrack) {
        for (const Index row : track)
            operators.push_back(opOf[row]);
    }
    std::ranges::stable_sort(operators, {}, [&](OpIndex op) { return trace.ops[op].start; });
    std::int64_t threads = 0;
    for (const OpIndex op : operators) {
        Track& track = trace.tracks[trace.ops[op].track];
        if (track.root == none) {
            Op root = madeRoot(OpKind::Thread, 0, trace.names);
            root.parent = trace.process;
            root.track = trace.ops[op].track;
            track.number = ++threads;
            trace.byId.push_back(track.root = trace.ops.append(root));
        }
        if (trace.ops[op].parent == none)
            trace.ops.edit(op).parent = track.root;
        trace.byId.push_back(op);
    }
    // An operator has the id that it has in a whole reading. A thread's root comes just before its first operator.
    Nanos start = maxTime;
    for (auto position = static_cast<Index>(trace.byId.size()); position-- > 0;) {
        Op& op = trace.ops.edit(trace.byId[position]);
        start = op.kind == OpKind::Thread ? start : op.start;
        const auto later = std::ranges::lower_bound(device.skippedOperators, std::pair(start, std::uint64_t{0}));
        op.id = position + 1 + (later == device.skippedOperators.begin() ? 0 : std::prev(later)->second);
    }
    return opOf;
}

} // namespace

void linkTraces(HostRecords host, DeviceEvents device, Trace& trace, Progress& progress)
{
    progress.beginStage("Linking");
    arrangeTracks(device, trace.names);
    const Column<TensorUse> tensors = std::exchange(host.tensors, {});
    const bool anyTensorOnDevice = host.anyTensorOnDevice;
    std::vector<OpIndex> withMetadata;
    {
        const EventTree tree = nestEvents(device, trace.hostFile.has_value(), progress);
        progress.check();
        noteDeviceFindings(device, trace);
        trace.tracks = device.tracks;
        trace.baseTime = device.baseTime;
        trace.frames = std::move(device.frames);
        Overlap overlap;
        std::vector<OpIndex> opOf = trace.hostFile
                                        ? linkHostRecords(std::move(host), device, tree, overlap, trace, progress)
                                        : adoptOwnEvents(device, tree, trace);
        linkDeviceOps(device, tree, std::move(opOf), overlap, trace, progress);
    }
    for (Index row = 0; row < device.deviceOps.size(); ++row) {
        if (device.deviceOps[row].hasComm)
            withMetadata.push_back(trace.deviceBegin + row);
    }
    device = {};
    progress.check();
    trace.findings.tensorsOnDevice = trace.traits.isPair && trace.launches.empty() && anyTensorOnDevice;
    estimateTimes(trace, progress);
    findCommunication(trace, withMetadata, progress);
    findTensorFlows(tensors, trace, progress);
}

} // namespace tracemend
