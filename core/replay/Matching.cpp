#include "core/replay/Matching.h"

namespace tracemend {
namespace {

Index positionOf(const World& world, int rank)
{
    return static_cast<Index>(world.find(rank) - world.ranks.data());
}

void addCollectives(const World& world, Index group, std::vector<MatchedCollective>& collectives)
{
    const auto byRank = world.collectivesOf(group);
    std::size_t count = byRank.empty() ? 0 : npos;
    for (const auto& own : byRank)
        count = std::min(count, own.second.size());
    for (std::size_t at = 0; at < count; ++at) {
        MatchedCollective collective;
        for (const auto& [rank, own] : byRank)
            collective.participants.push_back({positionOf(world, rank), own[at]});
        const auto fits = [&](MatchedCollective::Participant participant) {
            return agree(commOf(world, participant), commOf(world, collective.participants[0]));
        };
        if (!std::ranges::all_of(collective.participants, fits))
            return;
        collectives.push_back(std::move(collective));
    }
}

} // namespace

bool synchronizes(CommType type)
{
    using enum CommType;
    return type == AllReduce || type == AllGather || type == AllToAll || type == ReduceScatter ||
           type == ReduceScatterBlock || type == Barrier;
}

std::vector<MatchedCollective> matchCollectives(const World& world)
{
    std::vector<MatchedCollective> collectives;
    for (Index group = 0; group < world.groups.size(); ++group)
        addCollectives(world, group, collectives);
    for (const auto& [channel, ends] : world.channels()) {
        for (std::size_t at = 0; at < std::min(ends.sends.size(), ends.receives.size()); ++at)
            collectives.push_back({{{positionOf(world, channel.source), ends.sends[at]},
                                    {positionOf(world, channel.destination), ends.receives[at]}}});
    }
    return collectives;
}

} // namespace tracemend
