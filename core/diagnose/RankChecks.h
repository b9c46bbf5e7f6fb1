#pragma once

#include "core/replay/World.h"
#include "core/target/Target.h"

namespace tracemend {

/// The problems between ranks. For ASTRA-sim, which would stall on any of them, they are errors.
Problems checkRanks(const World& world, Target target);

} // namespace tracemend
