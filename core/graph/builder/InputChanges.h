#pragma once

#include "core/graph/builder/BuildInput.h"

namespace tracemend {

/// The part of a sequence in which a build would see anything new.
struct Change {
    Index first = none;
    Index oldEnd = 0;
    Index newEnd = 0;
};

/// One change for each sequence of two inputs with the same frame. O(n), and little where threads are untouched.
std::vector<Change> findChanges(const BuildInput& before, const BuildInput& after);

} // namespace tracemend
