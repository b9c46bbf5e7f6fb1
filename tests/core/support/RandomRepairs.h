#pragma once

#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

namespace tracemend::test {

/// A repair of any kind, with no regard for whether it makes sense.
Repair randomRepair(const Document& document, Dice& dice);

/// A random run that lost a host record and, where it has kernels, a launch; in each of the forms that can be opened.
Strings damagedRun(int seed);

/// Where two graphs first differ, in words; empty if they differ in nothing but how their nodes lie in pages.
std::string firstDifference(const Graph& a, const Graph& b);

struct Resumptions {
    std::string fault; ///< The first difference from a graph built afresh, with the repairs that led to it.
    int joined = 0;    ///< How many builds took over the end of the graph before.
};

/// Makes and undoes random repairs, and builds each graph from the one before, in pages of `pageFill` nodes.
Resumptions resumeAtRandom(Document& document, Dice& dice, int rounds, Index pageFill);

} // namespace tracemend::test
