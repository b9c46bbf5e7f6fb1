#pragma once

#include "core/trace/Waits.h"

#include <map>
#include <optional>
#include <set>

namespace tracemend {

/// An op that a repair makes longer or shorter. The edges and the gaps still come from the time that it had.
struct DurationOverride {
    Nanos recorded = 0; ///< Its duration before.
    bool wasEdited = false;
    bool whole = false; ///< All that happens in it takes longer alike. Otherwise its own time takes the difference.
    std::optional<double> factor; ///< If only scales have changed it.
};

/// What was known of trimmed traces when they were cut, beyond the tables of a Trace. See TrimFile.h.
struct TrimState {
    Waits waits; ///< Found with the iterations around them in view.
    std::map<OpIndex, DurationOverride> overridden;
    double hostFactor = 1;
    std::vector<Dependency> added;
    std::set<std::pair<OpIndex, OpIndex>> removed;
    std::vector<std::pair<std::string, std::optional<std::string>>> accepted; ///< As in action::Accept.
    std::string annotation;
    Nanos begin = noTime;    ///< Of the first step.
    bool usesDevice = false; ///< Whether or not the kept iterations do.
    Index droppedOps = 0;
};

} // namespace tracemend
