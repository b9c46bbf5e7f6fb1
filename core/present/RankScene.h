#pragma once

#include "core/job/Analysis.h"
#include "core/present/DrawnTimes.h"
#include "core/present/TimelineRows.h"
#include "core/present/TrackRoles.h"

namespace tracemend {

/// Why an op stands out. Each has a shape of its own in the views; a higher one hides a lower.
enum class Mark : std::uint8_t { None, Warning, NoTime, Unlinked, Error, InCycle };

Mark markOf(const Problem& problem);

struct Marker {
    Nanos time = 0;
    OpIndex op = none;
};

/// What an export of one iteration holds.
struct IterationContent {
    Index operators = 0;
    Index deviceOps = 0;
};

/// All that the views need of one rank, worked out before it reaches them.
struct RankScene {
    AnalysisPtr analysis;
    ModelPtr untrimmed; ///< To show what a trim leaves out. With no trim, it is the model.
    DrawnTimes times;
    TimelineRows timeline;
    ByTrack<TrackRole> roles;
    ByTrack<std::vector<Row>> spans;
    std::vector<IterationContent> contents; ///< By iteration.
    ByOp<Mark> marks;
    ByTrack<std::vector<Marker>> markers; ///< In order of time.
    std::vector<Marker> withoutTime;      ///< Ops with no valid time, each placed by its neighbours.
    std::vector<AnnotationCount> annotations;

    std::optional<std::pair<Nanos, Nanos>> keptTimes;       ///< On the host, if there is a trim.
    std::optional<std::pair<Nanos, Nanos>> keptDeviceTimes; ///< From the first kept device op to the last.
    std::vector<OpEdge> cutEdges; ///< From an op that the trim leaves out to one that it keeps.

    const Model& model() const { return *analysis->model; }
    const Trace& trace() const { return *model().trace; }
    const Op& op(OpIndex index) const { return model().state.ops[index]; }
    /// The same ops with the times at which the timeline has them.
    const Repaired& drawnState() const { return times.state ? *times.state : model().state; }
    const Op& drawn(OpIndex index) const { return drawnState().ops[index]; }
    /// Whether an op is on the critical path. Until the replay is there, none is.
    bool isCritical(OpIndex index) const { return analysis->replay && analysis->replay->critical[index]; }
    /// Whether another scene, which may be null, has the same graph and problems, and so differs at most in its replay.
    bool looksLike(const RankScene* other) const;
    /// Where the timeline has an op: at its start, or else by its neighbours. noTime if nothing has a time.
    Nanos timeOf(OpIndex index) const;
};
using ScenePtr = std::shared_ptr<const RankScene>;

/// `earlier` is a scene of the same trace, or null.
ScenePtr makeScene(AnalysisPtr analysis, const ScenePtr& earlier, Progress& progress);

/// A warning if an operator began after a device op that it is to launch. Else empty.
std::string warnOfLateLauncher(const RankScene& scene, std::span<const OpIndex> deviceOps, OpIndex launcher);

/// A warning if some op is on a cycle that was on none before, whether a trim keeps it or not. Else empty.
std::string warnOfNewCycle(const RankScene& before, const RankScene& after);

} // namespace tracemend
