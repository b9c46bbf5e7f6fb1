#pragma once

#include "core/job/Job.h"
#include "core/present/RankScene.h"

namespace tracemend {

/// The device ops that an operator launched, itself or through what it called, and those of a runtime call. O(n).
std::vector<OpIndex> launchedUnder(const Model& model, OpIndex op);
std::vector<OpIndex> launchedBy(const Model& model, CallIndex call);

/// What made an op start when it did: the input that ended last, then that one's, and so on, back to the
/// communication before it or to the start. The latest comes first.
std::vector<OpIndex> leadingUpTo(const Model& model, OpIndex op, const Progress& progress);

/// A device op also follows whatever its thread ran just before the launch. That edge is order, and no second launcher.
EdgeKind shownKind(const Model& model, const OpDependency& edge);

/// One rank's part in a transfer.
struct Attendance {
    const MeasuredCollective* transfer = nullptr; ///< Null if the op was not matched across the ranks.
    Index participant = 0;
};
Attendance findAttendance(const JobDiagnostics& diagnostics, int rank, OpIndex op);

/// The ops of a rank that make up one part of its steps, the longest first. Idle time has the ops that end it.
std::vector<OpIndex> opsOfPart(const JobDiagnostics& diagnostics, int rank, StepPart part);

/// The rank of one participant to a transfer.
int rankOf(const JobDiagnostics& diagnostics, const MeasuredCollective& transfer, Index participant);

} // namespace tracemend
