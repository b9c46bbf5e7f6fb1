#pragma once

#include "core/present/RankScene.h"
#include "core/replay/OperatorTimes.h"

namespace tracemend {

/// The ops, or the runtime calls, that have one name, and on request one shape too.
struct NameTotal {
    NameId name;
    std::string shapes; ///< Of the tensor arguments. A device op has those of its launcher.
    std::vector<OpIndex> ops;
    std::vector<CallIndex> calls;
    Nanos total = 0; ///< With what they call.
    Nanos longest = 0;
    OwnTime own;
    double share = 0; ///< Of all the self time, or of all the device time if that share is larger.

    std::size_t count() const { return ops.size() + calls.size(); }
};

/// The largest share first.
std::vector<NameTotal> totalsByName(const RankScene& scene, std::span<const OpIndex> ops,
                                    std::span<const CallIndex> calls, bool byShape, const Progress& progress);

} // namespace tracemend
