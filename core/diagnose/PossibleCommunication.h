#pragma once

#include "core/replay/MultiRankReplay.h"

namespace tracemend {

/// A problem for each kernel that is taken for compute, and is named like a collective or behaves like one. Each is on
/// the first rank that runs the kernel.
Problems findPossibleCommunication(const World& world, const MultiRankReplay& multiRank, const Repairs& repairs);

} // namespace tracemend
