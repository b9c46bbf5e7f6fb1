#pragma once

#include "core/replay/World.h"
#include "core/target/AstraPlan.h"

namespace tracemend {

/// Throws Failure, with the reason, unless a world is data parallel, so that it is defined for `size` ranks.
void checkResizable(const World& world, int size);

/// Changes the plan of such a world to that of `size` ranks, in which each rank works on a batch like the recorded one.
void resize(const World& world, int size, AstraPlan& plan);

} // namespace tracemend
