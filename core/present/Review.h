#pragma once

#include "core/present/RankScene.h"

#include <set>

namespace tracemend {

/// What some repairs change in one rank, part by part, so that the user can look before making them.
class Review {
public:
    struct Change {
        enum class Kind : std::uint8_t {
            Parent,
            Time,
            Export,
            Communication,
            AbsentEdge,
            EdgeAdded,
            EdgeRemoved,
            EdgeTrimmed
        };

        Kind kind = Kind::Parent;
        OpIndex op = none;
        OpIndex other = none; ///< The new launcher or caller, or where an edge comes from.

        bool removesEdge() const { return kind == Kind::EdgeRemoved || kind == Kind::EdgeTrimmed; }
    };

    struct Words {
        std::string what;
        std::string before;
        std::string after;
    };

    /// `repairs` are made after those of `base`. O(what they touch).
    Review(std::shared_ptr<const Trace> trace, const Repairs& base, Repairs repairs);
    /// The edges that the trim of a scene cuts.
    explicit Review(const RankScene& scene);

    const std::vector<Change>& changes() const { return m_changes; }
    Words wordsOf(const Change& change) const;
    /// What the repairs do that belongs to no single op. It may be empty.
    std::string remark() const;

    /// Whether parts can be left out. They cannot from a rule, a trim or a shift of the clock.
    bool isDivisible() const;
    /// The repairs without some of the changes, given by their places. A repair that is left with nothing is not among
    /// them.
    Repairs repairsWithout(const std::set<std::size_t>& unwanted) const;

private:
    void compareOps();
    void compareCommunication();
    void compareEdges();

    std::shared_ptr<const Trace> m_trace;
    Repairs m_repairs;
    Repaired m_before;
    Repaired m_after;
    std::vector<Change> m_changes;
};
using ReviewPtr = std::shared_ptr<const Review>;

} // namespace tracemend
