#pragma once

#include "core/target/ExportGraph.h"

namespace tracemend {

/// How many things of one kind were read, how many of them the export has, and why it lacks the others. The three are
/// counted apart, so they add up only if nothing is lost.
struct Counts {
    struct Reason {
        std::string_view key; ///< In the report.
        std::string_view text;

        auto operator<=>(const Reason&) const = default;
    };

    Index read = 0;
    Index exported = 0;
    std::map<Reason, Index> leftOut;

    Index leftOutAs(std::string_view key) const;
};

struct RankCounts {
    Index nodes = 0;
    Counts operators;
    Counts deviceOps;
    Counts communication; ///< Each recorded call, and each kernel of a communication library.

    bool isEmpty() const { return operators.exported + deviceOps.exported == 0; }
};

/// Of a model's graph as it is. O(n).
RankCounts countRank(const Model& model);

/// Of an export, in which a repeated op counts once. `plain` are the counts of its model.
RankCounts countExport(const ExportGraph& graph, RankCounts plain);

} // namespace tracemend
