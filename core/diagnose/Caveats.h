#pragma once

#include "core/graph/Model.h"

#include <set>

namespace tracemend {

/// What keeps an export with no open problem from being simply what was measured.
struct Caveats {
    std::set<std::string_view> accepted; ///< The kinds of the warnings that a repair has settled as they stand.
    Index estimatedTimes = 0;
    Index guessedLaunchers = 0; ///< Taken from the neighbours in a stream.
    Index droppedOps = 0;       ///< Without those that were no part of the recorded run.
    Index madeCompute = 0;
    Index cutEdges = 0;
    Index copiedRanks = 0;
    Index untimedRanks = 0;
    Index emptyRanks = 0;

    void add(const Caveats& other);
    /// "2 times are estimates" and the like, one for each.
    std::vector<std::string> texts() const;
};

/// Those that one rank's repairs and times show. O(n).
Caveats findCaveats(const Model& model);

} // namespace tracemend
