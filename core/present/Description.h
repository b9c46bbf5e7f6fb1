#pragma once

#include "core/present/Document.h"

namespace tracemend {

/// A row of the inspector, with the rows under it.
struct Fact {
    std::string label;
    std::string value;
    OpIndex op = none; ///< Where a click on it leads.
    std::vector<Fact> details;
    bool isOpen = false; ///< Its details are shown at first.
};
using Facts = std::vector<Fact>;

/// What matters most about an op comes first, then its link and its edges, and last the whole dump. No row is empty.
Facts describeOp(const RankScene& scene, const Document& document, OpIndex op, const Json& dump,
                 const std::vector<OpDependency>& edges);

Facts describeCall(const RankScene& scene, CallIndex call);

/// "1.2 GB/s" from 1.2e9 and "B/s".
std::string rateText(double perSecond, std::string_view unit);

} // namespace tracemend
