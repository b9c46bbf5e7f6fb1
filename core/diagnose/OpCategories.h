#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// The ops that no repair has dropped, listed in order and counted, by what the checks ask about them.
struct OpCategories {
    std::vector<OpIndex> foreign, placeholders, unmatched, unrecorded, takenFromEvents, badTime, noArgs, outsideHost;
    std::vector<OpIndex> unlinked, looselyLinked, earlyStarts;
    Index outsideEvents = 0;
    Index outsideDeviceOps = 0;
    Index hostOps = 0;
    Index linkedHostOps = 0;
    Index linkedAnnotations = 0;
    Index deviceOps = 0;
    Index linkedDeviceOps = 0;
};

/// O(n).
OpCategories categorizeOps(const Model& model);

} // namespace tracemend
