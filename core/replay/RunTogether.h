#pragma once

#include "core/replay/Matching.h"

namespace tracemend {

/// How one participant takes part in a run of all ranks.
struct Role {
    Index collective = none;
    bool waits = false; ///< It begins only once all the participants of its collective have come.
    Nanos duration = 0; ///< From then on.
    Nanos lead = 0;     ///< How long before the last participant's event it was done, since that event began late.
    Index after = none; ///< A comm of the same rank that must end first, besides its inputs.
};
/// By the world's rank, and then by comm.
using Roles = std::vector<std::vector<Role>>;

/// When each point of each rank's outline ends.
class JointRun {
public:
    /// A point of an outline.
    struct Place {
        Index rank = 0;
        Index point = 0;

        auto operator<=>(const Place&) const = default;
    };

    /// `starts` says when each rank begins. O(n) in the size of the outlines.
    JointRun(const World& world, const std::vector<MatchedCollective>& collectives, const Roles& roles,
             const std::vector<Nanos>& starts);

    bool finished() const;
    /// Of a finished run.
    Nanos endOf(Index rank) const { return m_points[rank].back().end; }
    /// Of a finished run: each rank's own time on the longest chain, and then the time of the transfers on it.
    std::pair<std::vector<Nanos>, Nanos> criticalPath() const;
    /// Of a run that did not finish: transfers that each wait for the next, and the last for the first.
    std::vector<MatchedCollective::Participant> findLoop() const;

private:
    struct PointState {
        Nanos ready = noTime; ///< When its inputs had all ended.
        Nanos end = noTime;
        Index missing = 0;
    };

    const ReducedGraph& reducedOf(Index rank) const { return m_world.ranks[rank].source->reduced; }
    const Role* roleAt(Place place) const;
    Place placeOf(MatchedCollective::Participant participant) const
    {
        return {participant.rank, transferOf(m_world, participant).point};
    }
    const PointState& stateAt(Place place) const { return m_points[place.rank][place.point]; }
    std::vector<ReducedGraph::Input> inputsAt(Place place) const;
    /// The participant to a collective that came last, or one that has not come.
    Place lastToCome(Index collective) const;
    void arrive(Place place);
    void finish(Place place, Nanos end);

    const World& m_world;
    const std::vector<MatchedCollective>& m_collectives;
    const Roles& m_roles;
    std::vector<std::vector<PointState>> m_points;
    std::vector<Index> m_arrived; ///< By collective.
    std::vector<Place> m_ended;   ///< Those whose followers have not been told yet.
};

} // namespace tracemend
