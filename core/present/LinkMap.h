#pragma once

#include "core/present/RankScene.h"

namespace tracemend {

/// The operators of a host trace and of a device trace, each in the order in which they began, and which belong
/// together. A place counts operators, since a host trace has no times.
struct LinkMap {
    /// An iteration, or any interval that has a name.
    struct Step {
        Index first = 0;
        Index end = 0;
        std::string label;
    };

    struct Side {
        std::vector<OpIndex> ops;
        ByOp<Index> placeOf;       ///< `none` for an op that this trace does not have.
        std::vector<Index> faults; ///< Places that have no partner although both traces were recording, ascending.
        std::vector<Step> steps;
    };

    Side host;
    Side device;
    std::vector<Index> forked;          ///< The places in the host trace that other processes wrote, ascending.
    std::vector<Index> unlinkedKernels; ///< The places in the device trace at which such a kernel began, ascending.
    std::int64_t hostShift = 0; ///< Moves the host trace so that the middle of what matched lies above its events.
    OpIndex parting = none;     ///< The first op after a match that has no partner, or else the first that has none.
    std::string summary;

    /// The place in the device trace of the operator that began last before a time.
    Index placeAt(const RankScene& scene, Nanos time) const;
};

/// For a pair only. O(n log n).
LinkMap mapLinks(const RankScene& scene, const Progress& progress);

/// Whether a problem is about what the two traces make of each other, and whether it is about operators alone.
bool concernsLinks(ProblemKind kind);
bool concernsOperatorLinks(ProblemKind kind);

} // namespace tracemend
