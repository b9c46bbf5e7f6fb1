#pragma once

#include "core/replay/MultiRankReplay.h"
#include "core/target/KernelCosts.h"
#include "core/target/Network.h"

namespace tracemend {

/// The machine that ASTRA-sim is told of, with the speeds that the traces show.
struct Hardware {
    Network network;
    double operationsPerSecond = 0;
    bool isComputeMeasured = false;
    bool isMemoryMeasured = false;
    bool isBandwidthMeasured = false;
    double fixedCost = 0;              ///< Of a collective, in nanoseconds. The links' latency includes its share.
    Index transfers = 0;               ///< How many have a size and a time.
    double fitError = 0;               ///< The sum of the errors over those, as a share of their time.
    std::vector<std::string> defaults; ///< Each value that matters and is a default, with the reason.

    /// The figures and where they come from, in words.
    std::string networkText() const;
    std::string deviceText() const;
};

/// `ranks` is the size of the exported job, and `ranksInNode` 0 or a divisor of it.
Hardware fitHardware(const World& world, const MultiRankReplay& multiRank, const CostTotals& costs, int ranks,
                     int ranksInNode);

} // namespace tracemend
