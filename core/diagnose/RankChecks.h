#pragma once

#include "core/replay/World.h"

namespace tracemend {

enum class Target : std::uint8_t { Chakra, AstraSim };

/// The problems between ranks. For ASTRA-sim, which would stall on any of them, they are errors.
Problems checkRanks(const World& world, Target target);

/// A warning for each repair that goes by name, and matches on no rank. `alone` says that some ranks are not there.
Problems checkSelectors(const World& world, const Repairs& repairs, bool alone);

/// A rank's own problems as they stand for a target: with what its peers know of its incomplete communication as
/// the suggestion, and with that as an error for ASTRA-sim.
Problems problemsInWorld(const RankSummary& summary, const World& world, Target target);

} // namespace tracemend
