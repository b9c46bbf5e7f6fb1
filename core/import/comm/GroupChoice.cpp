#include "core/import/comm/GroupChoice.h"

#include <fmt/ranges.h>

#include <set>
#include <utility>

namespace tracemend {

std::vector<std::string> candidateGroups(const Trace& trace, std::int64_t size, bool withOthers)
{
    std::set<std::vector<int>> memberships;
    std::vector<std::string> names;
    for (const auto& [name, members] : trace.groups) {
        const bool everyone = members.empty() || std::cmp_equal(members.size(), trace.worldSize);
        const std::int64_t count = everyone ? trace.worldSize : std::ssize(members);
        const bool holdsRank = everyone || std::ranges::count(members, trace.rank) > 0;
        const bool sizeFits = size == 0 ? everyone || count > 1 || !withOthers : size == count;
        if (holdsRank && sizeFits && memberships.insert(everyone ? std::vector<int>() : members).second)
            names.push_back(name);
    }
    return names;
}

void setGroup(Comm& comm, const std::string& group, const Trace& trace)
{
    comm.group = group;
    comm.candidateGroups.clear();
    if (!comm.isPointToPoint() || comm.peer >= 0 || comm.peerInGroup < 0)
        return;
    const auto found = trace.groups.find(group);
    if (found == trace.groups.end() ? group == worldGroup : found->second.empty())
        comm.peer = comm.peerInGroup;
    else if (found != trace.groups.end() && comm.peerInGroup < std::ssize(found->second))
        comm.peer = found->second[static_cast<std::size_t>(comm.peerInGroup)];
}

std::string groupText(const Trace& trace, const std::string& group)
{
    constexpr std::size_t mostListed = 8;
    const auto found = trace.groups.find(group);
    const auto description = trace.groupDescriptions.find(group);
    const std::span<const int> ranks = found == trace.groups.end() ? std::span<const int>() : found->second;
    const std::string members =
        ranks.empty() ? "all ranks"
                      : fmt::format("ranks {}{}", fmt::join(ranks.first(std::min(ranks.size(), mostListed)), ", "),
                                    ranks.size() > mostListed ? ", ..." : "");
    return fmt::format("{} ({}{})", shortened(group),
                       description == trace.groupDescriptions.end() ? "" : shortened(description->second) + ": ",
                       members);
}

} // namespace tracemend
