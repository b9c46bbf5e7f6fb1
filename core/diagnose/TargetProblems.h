#pragma once

#include "core/replay/World.h"
#include "core/target/Target.h"

namespace tracemend {

/// A rank's own problems as they stand for a target: with what its peers know of its incomplete communication as
/// the suggestion, and with that as an error for ASTRA-sim.
Problems problemsInWorld(const RankSummary& summary, const World& world, Target target);

} // namespace tracemend
