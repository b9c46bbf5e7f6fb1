#pragma once

#include "core/repair/Repair.h"

#include <set>

namespace tracemend {

/// An op that a repair makes longer or shorter. The edges and the gaps still come from the time that it had.
struct DurationOverride {
    Nanos recorded = 0; ///< Its duration before.
    bool wasEdited = false;
    bool whole = false; ///< All that happens in it takes longer alike. Otherwise its own time takes the difference.
};

/// A trace as its repairs leave it. The ops share every page that no repair touched.
struct Repaired {
    const Trace& trace;
    OpRows ops;
    std::vector<Comm> comms;
    std::vector<DanglingDependency> dangling;
    std::map<OpIndex, DurationOverride> overridden;
    std::vector<Dependency> added;
    std::set<OpEdge> removed;
    std::vector<action::Accept> accepted;
    bool trimmedToOverlap = false;
    Trim trim;
    std::vector<std::string> skipped;   ///< Each repair that could not be applied, with the reason.
    std::vector<std::string> unmatched; ///< The label of each repair whose selector matches nothing here.

    const std::string& name(OpIndex op) const { return trace.names[ops[op].name]; }
    NameTraits traits(OpIndex op) const { return trace.names.traits(ops[op].name); }
    /// O(n).
    ByOp<bool> communicatingOps() const;
    /// Empty for an op that does not communicate.
    std::span<const Comm> commsOf(OpIndex op) const { return tracemend::commsOf(comms, op); }
};

/// The same state with each overridden op as it was recorded.
Repaired withRecordedDurations(const Repaired& state);

/// Applies the repairs of this rank, in order. O(what they touch).
Repaired applyRepairs(const Trace& trace, const Repairs& repairs);

} // namespace tracemend
