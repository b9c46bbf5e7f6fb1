#include "core/replay/Matching.h"

namespace tracemend {
namespace {

void addCollectives(const World& world, Index group, std::vector<MatchedCollective>& collectives)
{
    const auto byRank = world.collectivesOf(group);
    std::size_t count = byRank.empty() ? 0 : npos;
    std::vector<std::pair<Index, const std::vector<Index>*>> members;
    for (const auto& [rank, own] : byRank) {
        count = std::min(count, own.size());
        members.emplace_back(world.positionOf(rank), &own);
    }
    for (std::size_t at = 0; at < count; ++at) {
        MatchedCollective collective;
        collective.participants.reserve(members.size());
        for (const auto& [position, own] : members)
            collective.participants.push_back({position, (*own)[at]});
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
            collectives.push_back({{{world.positionOf(channel.source), ends.sends[at]},
                                    {world.positionOf(channel.destination), ends.receives[at]}}});
    }
    return collectives;
}

} // namespace tracemend
