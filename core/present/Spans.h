#pragma once

#include "core/present/TimelineRows.h"
#include "core/present/TrackRoles.h"

namespace tracemend {

/// The rows that a timeline draws above a track's own. On a stream they are its steps, and on the busiest also the
/// outermost annotations, each from the first to the last op that it launched. On a thread they are the events that the
/// user has unmatched. O(n).
ByTrack<std::vector<Row>> findSpans(const Model& model, const Repaired& drawn, const ByTrack<TrackRole>& roles);

} // namespace tracemend
