#pragma once

#include "core/replay/World.h"

namespace tracemend {

/// One collective with all its ranks, or a send with its receive.
struct MatchedCollective {
    struct Participant {
        Index rank = 0; ///< Into the world's ranks.
        Index comm = 0; ///< Into that rank's comms.
    };
    std::vector<Participant> participants; ///< A send comes before its receive.
};

inline const Comm& commOf(const World& world, MatchedCollective::Participant participant)
{
    return world.ranks[participant.rank].source->comms[participant.comm];
}

inline const ReducedGraph::Transfer& transferOf(const World& world, MatchedCollective::Participant participant)
{
    return world.ranks[participant.rank].source->reduced.transfers[participant.comm];
}

/// Whether no participant to such a collective can finish before all have begun.
bool synchronizes(CommType type);

/// Matches the communication of the ranks, as far as they agree. O(n log n).
std::vector<MatchedCollective> matchCollectives(const World& world);

} // namespace tracemend
