#pragma once

#include "core/replay/Matching.h"

namespace tracemend {

/// How the times of each rank become those of the first.
struct Clock {
    Nanos base = 0;       ///< The difference that the files state.
    Nanos correction = 0; ///< The further one that the transfers show.

    Nanos toCommon(Nanos time) const { return addTime(addTime(time, base), correction); }
};

/// One for each of the world's ranks. A clock is corrected only if the transfers show that it is off: they would
/// otherwise end before they have begun everywhere, or they end later on it by a steady amount.
std::vector<Clock> alignClocks(const World& world, const std::vector<MatchedCollective>& collectives);

} // namespace tracemend
