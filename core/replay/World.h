#pragma once

#include "core/diagnose/RankSummary.h"

namespace tracemend {

/// The communication of all ranks, with each process group identified across them.
struct World {
    struct Group {
        std::string name;
        std::vector<int> members; ///< Ascending.
    };
    struct Rank {
        int rank = 0;
        const RankSummary* source = nullptr; ///< Another rank's, for a copy.
        std::vector<Index> groupOf;          ///< For each of the source's comms; `none` if it is not known.
        bool repeatsSource = false; ///< A copy in the very groups of its source, which therefore stands for it.

        bool isCopy() const { return source->rank != rank; }
    };

    /// Sends and receives pair in order within one of these.
    struct Channel {
        int source = 0;
        int destination = 0;
        int tag = 0;
        std::string group; ///< Empty if the group of any send or receive is unknown.
        auto operator<=>(const Channel&) const = default;
    };
    /// Indices into the comms of the two ranks.
    struct ChannelEnds {
        std::vector<Index> sends;
        std::vector<Index> receives;
    };

    int size = 0;
    std::vector<Rank> ranks; ///< Ascending, with the copies.
    std::vector<Group> groups;
    std::vector<int> absent;

    const Rank* find(int rank) const;
    /// In `ranks`, which must have it.
    Index positionOf(int rank) const { return static_cast<Index>(find(rank) - ranks.data()); }
    /// For each member that is there, the indices of its comms that are collectives of the group.
    std::map<int, std::vector<Index>> collectivesOf(Index group) const;
    /// Also those that lead to an absent rank.
    std::map<Channel, ChannelEnds> channels() const;
};

/// Absent ranks below `fillTo` become copies of the first rank, unless there are sends or receives to contradict that.
World makeWorld(std::span<const RankSummary* const> summaries, int fillTo);

/// Whether two ranks mean the same collective.
/// Where ranks hold different amounts, as the root of a scatter does, only the type has to agree.
bool agree(const Comm& a, const Comm& b);
/// Whether any rank sends or receives.
bool anyPointToPoint(const World& world);

/// The size that the enabled repairs ask to fill the world to, or 0. A world that was recorded on several ranks is
/// filled no further than its own size.
int fillSize(const Repairs& repairs, std::span<const RankSummary* const> summaries);
/// The number of ranks that the enabled repairs ask to export, or 0 if that is the world's own.
int resizedTo(const Repairs& repairs, const World& world);

} // namespace tracemend
