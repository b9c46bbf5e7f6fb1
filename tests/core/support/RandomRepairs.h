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

/// Makes and undoes random repairs. Returns how a graph first differs from one that is built afresh, or nothing.
std::string repairAtRandom(Document& document, Dice& dice, int rounds);

} // namespace tracemend::test
