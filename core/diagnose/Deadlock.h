#pragma once

#include "core/diagnose/RankChecks.h"
#include "core/replay/RunTogether.h"

namespace tracemend {

/// `loop` are transfers that each wait for the next. `onlyAdapted` says that the graphs as they are have no such loop.
Problem describeDeadlock(const World& world, const std::vector<MatchedCollective::Participant>& loop, Target target,
                         bool onlyAdapted);

/// Adds a problem if the ranks deadlock once each runs its collectives one at a time, as ASTRA-sim does.
void checkProgressInAstraSim(const World& world, const std::vector<MatchedCollective>& collectives, Roles roles,
                             Problems& problems);

} // namespace tracemend
