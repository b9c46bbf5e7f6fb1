#pragma once

#include "core/base/Progress.h"
#include "core/repair/Repaired.h"

namespace tracemend {

/// Each thread's call tree in preorder, children by id.
struct CallOrder {
    struct Entry {
        OpIndex op = none;
        Index depth = 0;

        bool operator==(const Entry&) const = default;
    };
    ByTrack<std::vector<Entry>> byTrack;
};

/// O(n), whatever the depth. In a loop of parents, the op with the lowest id stands as if it had no parent.
CallOrder orderCalls(const Repaired& state, const Progress& progress);

} // namespace tracemend
