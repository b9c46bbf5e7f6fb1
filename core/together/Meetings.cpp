#include "core/together/Meetings.h"

namespace tracemend {
namespace {

Index positionOf(const World& world, int rank)
{
    return static_cast<Index>(world.find(rank) - world.ranks.data());
}

void addCollectives(const World& world, Index group, std::vector<Meeting>& meetings)
{
    const auto byRank = world.collectivesOf(group);
    std::size_t count = byRank.empty() ? 0 : npos;
    for (const auto& own : byRank)
        count = std::min(count, own.second.size());
    for (std::size_t at = 0; at < count; ++at) {
        Meeting meeting;
        for (const auto& [rank, own] : byRank)
            meeting.parties.push_back({positionOf(world, rank), own[at]});
        const auto fits = [&](Meeting::Party party) {
            return agree(commOf(world, party), commOf(world, meeting.parties[0]));
        };
        if (!std::ranges::all_of(meeting.parties, fits))
            return;
        meetings.push_back(std::move(meeting));
    }
}

} // namespace

bool synchronizes(CommType type)
{
    using enum CommType;
    return type == AllReduce || type == AllGather || type == AllToAll || type == ReduceScatter ||
           type == ReduceScatterBlock || type == Barrier;
}

std::vector<Meeting> findMeetings(const World& world)
{
    std::vector<Meeting> meetings;
    for (Index group = 0; group < world.groups.size(); ++group)
        addCollectives(world, group, meetings);
    for (const auto& [channel, ends] : world.channels()) {
        for (std::size_t at = 0; at < std::min(ends.sends.size(), ends.receives.size()); ++at)
            meetings.push_back({{{positionOf(world, channel.source), ends.sends[at]},
                                 {positionOf(world, channel.destination), ends.receives[at]}}});
    }
    return meetings;
}

} // namespace tracemend
