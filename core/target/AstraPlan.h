#pragma once

#include "core/trace/Comm.h"

#include <optional>

namespace tracemend {

struct MultiRankReplay;
struct Network;
struct World;

/// What was changed for the target, in words, and in how many nodes.
using Adaptations = std::map<std::string, std::size_t>;

/// What one collective, send or receive becomes in ASTRA-sim.
struct SimulatedComm {
    std::optional<Comm> comm; ///< Nothing for one that becomes compute.
    std::vector<std::string> changes;
    std::string incomplete;  ///< If it only keeps its measured time: the type that it had.
    bool isEstimate = false; ///< Its size is the one that takes its measured time.

    bool operator==(const SimulatedComm&) const = default;
};

/// What the stock ASTRA-sim needs to run a world to its end: numeric groups, one size for each collective, and only
/// the collectives that it can simulate.
struct AstraPlan {
    /// In the order of each rank's export. A rank that repeats its source has no entry.
    std::map<int, std::vector<SimulatedComm>> byRank;
    Groups groups;
};

AstraPlan planForAstraSim(const World& world, const MultiRankReplay& multiRank, const Network& network);
/// Leaves all communication as it is.
AstraPlan planUnchanged(const World& world);

} // namespace tracemend
