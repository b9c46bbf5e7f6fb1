#pragma once

#include "tests/core/support/Cli.h"

namespace tracemend::test {

/// What `export` makes of one or more ranks.
struct Exports {
    /// Throws if an ET is not written.
    explicit Exports(Strings arguments);

    Json report;
    std::vector<Et> ranks;

    /// Of the whole job, and then of each rank.
    Strings problems() const;
    /// "all-reduce 4000" or "send 2000 0>1" for each communication node of a rank, in the order of the file.
    Strings communication(std::size_t rank = 0) const;
};

/// The files of a folder whose names begin so.
Strings filesOf(const std::string& folder, std::string_view prefix);

} // namespace tracemend::test
