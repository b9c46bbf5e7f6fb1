#pragma once

#include "core/repair/Repair.h"

namespace tracemend {

/// What the repairs of one rank were made for. The name is only there for people.
struct InputIdentity {
    std::string name;
    Fingerprint fingerprint;
};
using Identities = std::vector<InputIdentity>;

/// The saved form of a document. docs/formats.md describes it; every released version must stay readable.
struct RepairsFile {
    static constexpr int version = 1;

    std::map<int, Identities> inputs; ///< By rank.
    Repairs repairs;

    std::string text() const;
    /// Throws Failure, naming `name` and the fault. Nothing is skipped.
    static RepairsFile parse(std::string_view text, const std::string& name);
    static RepairsFile read(const Path& path);

    /// Throws Failure if the file has this rank, with other inputs.
    void checkMadeFor(int rank, const Identities& identities) const;
    /// Throws Failure if the file has none of these ranks.
    void checkSharesRank(const std::vector<int>& ranks) const;
};

Identities identitiesOf(const Trace& trace);

} // namespace tracemend
