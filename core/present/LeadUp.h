#pragma once

#include "core/present/Document.h"
#include "core/replay/OperatorTimes.h"

namespace tracemend {

/// What a rank did between a collective and the one before it, against the mean of the other ranks that took part.
struct LeadUp {
    struct Row {
        std::string name;
        bool onDevice = false; ///< The times are of what it launched, and not its self time.
        Nanos own = 0;
        Nanos others = 0;
    };

    std::vector<Row> rows;       ///< Those first that took this rank longest beyond the others.
    std::vector<int> otherRanks; ///< Only those that are in memory count.
};

LeadUp findLeadUp(const Document& document, int rank, OpIndex op);

} // namespace tracemend
