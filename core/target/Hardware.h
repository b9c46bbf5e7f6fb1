#pragma once

#include "core/replay/MultiRankReplay.h"
#include "core/target/KernelCosts.h"

namespace tracemend {

/// The machine that ASTRA-sim is told of: every rank linked to every other, with the speeds that the traces show.
struct Hardware {
    int ranks = 0;
    double operationsPerSecond = 300e12;
    double memoryBytesPerSecond = 2e12;
    double linkBytesPerSecond = 50e9;
    double latency = 1000; ///< Of a link, in nanoseconds.

    bool isComputeMeasured = false;
    bool isMemoryMeasured = false;
    Index transfers = 0;          ///< How many the links are fitted to. With none, they have the defaults.
    bool isLatencyFitted = false; ///< It takes transfers of several sizes.
    bool includesWaiting = false; ///< Some ranks were not recorded, so waiting for them passes for transfer.
    double fitError = 0;          ///< The sum of the fit's errors, as a share of the transfers' time.

    /// Where the links' figures come from, in words.
    std::string networkText() const;
    /// The same for the device's.
    std::string deviceText() const;
};

/// Fits the links to the measured transfers, under the algorithms that the configuration names.
Hardware fitHardware(const World& world, const MultiRankReplay& multiRank, const CostTotals& costs);

} // namespace tracemend
