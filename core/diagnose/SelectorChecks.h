#pragma once

#include "core/replay/World.h"

namespace tracemend {

/// A warning for each repair that goes by name, and matches on no rank. `alone` says that some ranks are not there.
Problems checkSelectors(const World& world, const Repairs& repairs, bool alone);

} // namespace tracemend
