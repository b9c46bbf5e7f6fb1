#pragma once

#include "core/repair/Repair.h"

#include <set>

namespace tracemend {

/// For some communicating ops: how much of the recorded time was transfer, and not waiting for other ranks.
using TransferTimes = std::map<OpIndex, Nanos>;

/// A trace as its repairs leave it. The ops share every page that no repair touched.
struct Repaired {
    const Trace& trace;
    OpRows ops;
    std::vector<Comm> comms;
    std::vector<DanglingDependency> dangling;
    std::map<OpIndex, DurationOverride> overridden;
    double hostFactor = 1; ///< For the time between outermost operators.
    std::vector<Dependency> added;
    std::set<OpEdge> removed;
    std::vector<action::Accept> accepted;
    bool trimmedToOverlap = false;
    Trim trim;
    std::vector<std::string> skipped; ///< Each repair that could not be applied, with the reason.
    Repairs unmatched;                ///< Each repair whose selector matches nothing here.

    const std::string& name(OpIndex op) const { return trace.names[ops[op].name]; }
    NameTraits traits(OpIndex op) const { return trace.names.traits(ops[op].name); }
    /// To be called before an op is given another duration.
    DurationOverride& overrideOf(OpIndex op);
    /// O(n).
    ByOp<bool> communicatingOps() const;
    /// Empty for an op that does not communicate.
    std::span<const Comm> commsOf(OpIndex op) const { return tracemend::commsOf(comms, op); }
};

/// The same state with each overridden op as it was recorded.
Repaired withRecordedDurations(const Repaired& state);

/// Applies the repairs of this rank, in order. A scale of an op in `transfers` leaves its waiting as it was.
/// O(what they touch).
Repaired applyRepairs(const Trace& trace, const Repairs& repairs, const TransferTimes& transfers = {});

} // namespace tracemend
