#pragma once

#include "core/diagnose/Candidates.h"
#include "core/graph/Neighbours.h"

namespace tracemend {

/// Every field of an op, with its records as they stand in the files. Quick enough to do for each member of a cycle.
Json dumpFields(const Model& model, OpIndex op);

/// dumpFields(), with the op's edges and, where it is not linked, the advice. O(n).
Json dumpOp(const Model& model, OpIndex op, const LinkAdvice& advice, const std::vector<OpDependency>& edges);

} // namespace tracemend
