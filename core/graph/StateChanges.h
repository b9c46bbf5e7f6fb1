#pragma once

#include "core/repair/Repaired.h"

namespace tracemend {

/// What differs between two states of one trace, whichever repairs led to them. The stages of a model are computed
/// again by this.
struct StateChanges {
    bool hostTree = false;  ///< Anything of a host op but its time.
    bool hostTimes = false; ///< The start or the duration of a host op.
    bool deviceOps = false; ///< Anything of a device op.
    bool communication = false;
    bool annotation = false; ///< What marks an iteration.
};

/// A new field of Op counts as a change until it is listed here as harmless. O(the pages that repairs have edited).
StateChanges compareStates(const Repaired& before, const Repaired& after);

} // namespace tracemend
