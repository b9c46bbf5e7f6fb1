#pragma once

#include "core/base/Column.h"
#include "core/base/FileReport.h"
#include "core/base/Source.h"
#include "core/trace/Comm.h"
#include "core/trace/EdgePage.h"
#include "core/trace/Excerpt.h"
#include "core/trace/InputTraits.h"
#include "core/trace/Names.h"
#include "core/trace/Op.h"
#include "core/trace/StoredNode.h"
#include "core/trace/TrimState.h"

#include <optional>

namespace tracemend {

struct TraceFile {
    std::shared_ptr<const Source> source;
    FileReport report;
    std::uint64_t base = 0; ///< Where a device trace begins when all of them count as one file.
    /// If it merges ranks: what the pids of this one begin with, such as `[TP01]`, or its number in their `args`.
    std::string mergedRank;

    std::shared_ptr<const FilePart> part; ///< If only that is read.

    /// Whether an event with this pid and this `args.rank` is of the rank.
    bool holds(std::string_view pid, std::string_view rank) const
    {
        return mergedRank.empty() || (mergedRank.starts_with('[') ? pid.starts_with(mergedRank) : rank == mergedRank);
    }
};

/// An edge that names a node which the file does not have.
struct DanglingDependency {
    OpIndex op = none;
    std::uint64_t absentId = noId;
};

/// The nodes and edges of an ET, numbered and paged as its graph is, so that the two share their memory.
struct StoredGraph {
    ByNode<OpIndex> ops; ///< In the order of their ids, and then of the file.
    ByOp<StoredNode> nodes;
    std::vector<std::shared_ptr<EdgePage>> pages;
    bool anyBackwards = false; ///< Some node depends on itself or on a later one.

    std::span<const Edge> edgesTo(NodeIndex node) const
    {
        return pages[node / EdgePage::capacity]->to(node % EdgePage::capacity);
    }
};

/// Timed events on a device that are no device ops, and that nothing else explains.
struct UnreadEvents {
    std::map<std::string, Index> byCategory;
    Nanos time = 0;
    RecordRef first;
};

/// What linking learned about the pair as a whole.
struct LinkFindings {
    std::string hostPid;
    std::string devicePid;
    bool idsPresent = false;
    bool idsTrusted = false;
    bool lookAlike = false; ///< Nothing but the order tells which of several like iterations is meant.
    bool otherStep = false; ///< The traces agree one to one, but their sequence numbers are those of different steps.
    Index processes = 1;
    bool processGuessed = false;
    bool tensorsOnDevice = false;
    bool hadHalves = false;        ///< Some events were a begin and an end.
    bool launchesAreFlows = false; ///< The profiler records no launch calls.
    UnreadEvents unread;
    std::string absence;   ///< Why one of the two traces is not there, if it should be.
    std::string emptyRank; ///< See RankInput.
    Index eventsWithoutArgs = 0;
    std::vector<RecordRef> argless;      ///< The first of those events.
    std::vector<RecordRef> badTimeCalls; ///< Calls whose time is invalid.

    bool differentRuns() const { return !hostPid.empty() && !devicePid.empty() && hostPid != devicePid; }
};

/// One rank, read and linked. It never changes afterwards: repairs are an overlay.
///
/// `ops` has four parts, each but the second in the order of its file:
/// host records | roots, placeholders and operators with no record | events that are not exported | device ops.
struct Trace {
    int rank = 0;
    InputTraits traits;
    std::optional<TraceFile> hostFile;
    std::vector<TraceFile> deviceFiles;
    std::vector<std::string> notes;

    Names names;
    ByTrack<Track> tracks;
    OpRows ops;
    OpIndex madeBegin;
    OpIndex eventOnlyBegin;
    OpIndex deviceBegin;
    OpIndex process = none;
    std::vector<OpIndex> byId;    ///< The first two parts, in the order in which they started.
    std::vector<Launch> launches; ///< One for each device op.
    CallRows calls;
    Column<Frame> frames;
    std::vector<Sync> syncs; ///< By call.

    std::vector<Dependency> stored;   ///< Those that linked JSON states.
    std::optional<StoredGraph> graph; ///< If the input is a whole graph, to which no rule may add.
    std::vector<std::pair<std::string, Nanos>>
        statedIterations; ///< Of an ET whose marks are no nodes: names and beginnings.
    std::vector<DanglingDependency> dangling;
    std::vector<std::pair<OpIndex, OpIndex>> duplicates; ///< A shadowed record, and the one that counts.

    int worldSize = 0; ///< 0 if unknown.
    Groups groups;
    std::map<std::string, std::string> groupDescriptions; ///< By name, such as `mesh_dp`.
    std::vector<std::pair<OpIndex, CommOmission>> commOmissions;
    std::vector<Comm> comms;                          ///< By op.
    std::vector<std::pair<OpIndex, OpIndex>> awaited; ///< A `wait` record, and its collective.

    /// An op that wrote a tensor, and the first that read it on another stream or thread.
    std::vector<std::pair<OpIndex, OpIndex>> tensorFlows;

    Nanos baseTime = 0; ///< What the times count from, in nanoseconds since 1970.
    LinkFindings findings;
    std::optional<Excerpt> excerpt;     ///< If the files were read in part.
    std::optional<TrimState> trimState; ///< If the files are those of a trim.

    const Launch& launch(OpIndex op) const { return launches[op - deviceBegin]; }
    bool isUnlinked(const Op& op) const
    {
        return op.onDevice() && op.parent == none && !op.context && traits.expectsLaunchers;
    }
    /// Whether an op is a record of the host trace, which has its time from an event of the device trace.
    bool canBeMatched(const Op& op) const { return traits.isPair && op.kind == OpKind::Operator && op.record; }
    /// Whether an operator can be matched with the event that this op was read with.
    bool holdsEvent(OpIndex op) const
    {
        return ops[op].kind == OpKind::EventOnly || (canBeMatched(ops[op]) && ops[op].event);
    }
    /// The `cuda_sync` event of a call, or null.
    const Sync* syncOf(CallIndex call) const;
    bool truncated() const;
    bool usesDevice() const { return !launches.empty() || (trimState && trimState->usesDevice); }
    std::vector<const TraceFile*> files() const;
    /// The file that holds an event.
    const TraceFile& fileOf(RecordRef event) const;

    /// Records are decoded on demand. Each throws Failure if the file has changed.
    std::string recordText(RecordRef record) const;
    std::string eventText(RecordRef event) const;
    /// Null where there is no such record.
    Json recordJson(const Op& op) const;
    Json eventJson(RecordRef event) const;
};

} // namespace tracemend
