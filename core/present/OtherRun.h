#pragma once

#include "core/present/RankScene.h"

namespace tracemend {

/// A run that a timeline draws beside the document's own: a prediction, or the other side of a comparison.
struct OtherRun {
    struct Rank {
        ScenePtr scene;
        int beside = 0;             ///< The rank of the document.
        Nanos offset = 0;           ///< From its clock to that rank's.
        std::vector<bool> selected; ///< By op; may be empty.
    };

    std::string ownLabel; ///< "measured"
    std::string label;    ///< "predicted"
    std::vector<Rank> ranks;
};

using OtherRunPtr = std::shared_ptr<const OtherRun>;

} // namespace tracemend
