#pragma once

#include "core/base/Progress.h"
#include "core/repair/Repaired.h"

namespace tracemend {

struct Iteration {
    std::string name;
    OpIndex mark = none;
    Nanos begin = noTime; ///< noTime if none of its operators has a time.
    Nanos end = noTime;
    Index hostOps = 0;
    bool partial = false;
    bool read = true; ///< False where only others were read. Then its times are those of its mark.
};

struct Iterations {
    std::string annotation; ///< The prefix in use; empty if the whole capture is one iteration.
    std::vector<Iteration> list;
    ByOp<Index> ofHostOp; ///< `none` before the first opening.

    /// The iteration that the host was in at a time.
    Index at(Nanos time) const;

    std::vector<std::pair<Nanos, Index>> openings;
};

/// Splits the host ops at each match of the trim's annotation, or of the best default. O(n).
/// Throws Failure if an annotation that the user chose matches nothing.
Iterations findIterations(const Repaired& state, const Progress& progress);

struct AnnotationCount {
    std::string prefix;
    Index count = 0;
};

/// The annotations that could mark iterations, numbered ones as one prefix, most frequent first.
std::vector<AnnotationCount> listAnnotations(const Repaired& state);

} // namespace tracemend
