#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// Each recorded call and each kernel of a communication library: exported as communication, or counted under a reason.
struct CommCounts {
    struct Reason {
        std::string_view key; ///< In the report.
        std::string_view text;
        auto operator<=>(const Reason&) const = default;
    };

    Index exported = 0;
    std::map<Reason, Index> leftOut;

    Index read() const;
};

CommCounts countCommunication(const Model& model);

} // namespace tracemend
