#pragma once

#include "core/diagnose/World.h"

namespace tracemend {

/// One collective with all its ranks, or a send with its receive.
struct Meeting {
    struct Party {
        Index rank = 0; ///< Into the world's ranks.
        Index comm = 0; ///< Into that rank's comms.
    };
    std::vector<Party> parties; ///< A send comes before its receive.
};

inline const Comm& commOf(const World& world, Meeting::Party party)
{
    return world.ranks[party.rank].source->comms[party.comm];
}

inline const Outline::Transfer& transferOf(const World& world, Meeting::Party party)
{
    return world.ranks[party.rank].source->outline.transfers[party.comm];
}

/// Whether no party to such a collective can finish before all have begun.
bool synchronizes(CommType type);

/// Matches the communication of the ranks, as far as they agree. O(n log n).
std::vector<Meeting> findMeetings(const World& world);

} // namespace tracemend
