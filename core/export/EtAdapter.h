#pragma once

#include "core/base/Progress.h"
#include "core/export/AstraPlan.h"
#include "core/io/OutputFile.h"

namespace tracemend {

struct AdaptOptions {
    int rank = 0;
    std::optional<int> copyOf;
    bool dropHost = false;
    const std::vector<SimulatedComm>* forAstraSim = nullptr;
};

/// Streams an ET that Tracemend wrote into another, marking each node that it changes, and counts the changes.
void adaptEt(const Path& from, OutputFile& to, const AdaptOptions& options, Adaptations& adaptations,
             Progress& progress);

} // namespace tracemend
