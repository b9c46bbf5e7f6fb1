#pragma once

#include "core/graph/Model.h"

namespace tracemend {

struct Candidate {
    OpIndex op = none;
    int score = 0; ///< Out of 100.
    std::string evidence;
};

/// Why an op is not linked, and what it might be linked to, best first.
struct LinkAdvice {
    std::vector<std::string> failedLookups;
    std::vector<Candidate> candidates;
};

/// Launchers for an unlinked device op, or timed events for an unmatched host operator; else nothing. O(n).
LinkAdvice adviseOn(const Model& model, OpIndex op);

/// The repair that takes a candidate.
Repair acceptCandidate(const Trace& trace, OpIndex op, OpIndex candidate);

} // namespace tracemend
