#pragma once

#include "core/diagnose/RankChecks.h"
#include "core/replay/Matching.h"

namespace tracemend {

/// `loop` are transfers that each wait for the next. `onlyAdapted` says that the graphs as they are have no such loop.
Problem describeDeadlock(const World& world, const std::vector<MatchedCollective::Participant>& loop, Target target,
                         bool onlyAdapted);

} // namespace tracemend
