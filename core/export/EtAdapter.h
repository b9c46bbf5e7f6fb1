#pragma once

#include "core/base/OutputFile.h"
#include "core/base/Progress.h"
#include "core/target/AstraPlan.h"
#include "core/target/Forecast.h"

namespace tracemend {

struct AdaptOptions {
    int rank = 0;
    std::optional<int> copyOf;
    int worldSize = 0; ///< If it is not the recorded one.
    bool dropHost = false;
    bool forAstraSim = false;
    const std::vector<SimulatedComm>* comms = nullptr; ///< What its communication becomes, if that changes.
    std::span<const ShortenedIdle> shortened;
    double memoryBytesPerSecond = 0; ///< Of the simulated device.
};

struct AdaptedEt {
    Adaptations adaptations;
    Nanos replayOnly = 0; ///< For ASTRA-sim: when its replay-only mode will finish the rank.
    bool hasMemoryNodes = false;
};

/// Streams an ET that Tracemend wrote into another, marking each node that it changes, and counts the changes.
AdaptedEt adaptEt(const Path& from, OutputFile& to, const AdaptOptions& options, Progress& progress);

/// Copies an ET whose nodes do not name their rank, with another rank in its metadata.
void copyEt(const Path& from, OutputFile& to, int rank, Progress& progress);

} // namespace tracemend
