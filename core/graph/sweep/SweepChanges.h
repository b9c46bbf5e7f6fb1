#pragma once

#include "core/graph/sweep/SweepInput.h"

namespace tracemend {

/// The stretch of a sequence in which a sweep would see anything new.
struct Change {
    Index first = none;
    Index oldEnd = 0;
    Index newEnd = 0;
};

/// One change for each sequence of two inputs with the same frame. O(n), and little where threads are untouched.
std::vector<Change> findChanges(const SweepInput& before, const SweepInput& after);

} // namespace tracemend
