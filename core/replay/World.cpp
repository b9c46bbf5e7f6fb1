#include "core/replay/World.h"

#include <numeric>
#include <utility>

namespace tracemend {
namespace {

/// The group that holds `rank`, in a regular grid of which `members` is one row or column; empty if it is neither.
std::vector<int> likeGroup(const std::vector<int>& members, int rank, int worldSize)
{
    const auto size = static_cast<std::int64_t>(members.size());
    const std::int64_t stride = size > 1 ? members[1] - members[0] : 1;
    const auto around = [&](std::int64_t member) {
        std::vector<int> group;
        for (std::int64_t at = 0; at < size; ++at)
            group.push_back(
                static_cast<int>(std::min<std::int64_t>(member + (at - member / stride % size) * stride, worldSize)));
        return group;
    };
    std::vector<int> group = around(rank);
    return around(members[0]) == members && group.back() < worldSize ? group : std::vector<int>();
}

class GroupFinder {
public:
    GroupFinder(World& world, std::span<const RankSummary* const> summaries)
        : m_world(world), m_everyone(static_cast<std::size_t>(world.size))
    {
        std::iota(m_everyone.begin(), m_everyone.end(), 0);
        for (const RankSummary* summary : summaries) {
            for (const Comm& comm : summary->comms)
                m_users[comm.group].insert(summary->rank);
        }
    }

    void identify(World::Rank& rank)
    {
        std::map<std::string, Index> known;
        for (const Comm& comm : rank.source->comms) {
            const auto [found, added] = known.try_emplace(comm.group, none);
            if (added && !comm.group.empty())
                found->second = groupOf(comm.group, rank);
            rank.groupOf.push_back(found->second);
        }
    }

private:
    /// Whether a rank states the members of a group, and they are not simply all ranks.
    bool statesSomeRanks(const std::string& name, const RankSummary& summary) const
    {
        const auto stated = summary.groups.find(name);
        return stated != summary.groups.end() && !stated->second.empty() &&
               (summary.worldSize >= m_world.size || std::cmp_not_equal(stated->second.size(), summary.worldSize));
    }

    /// Most ranks share their lists, so each is made once.
    const std::vector<int>& membersOf(const std::string& name, const RankSummary& summary)
    {
        const bool isStated = statesSomeRanks(name, summary);
        if (!isStated && (name == worldGroup || summary.groups.contains(name)))
            return m_everyone;
        std::vector<int>& members = m_lists[{name, isStated ? &summary : nullptr}];
        if (members.empty()) {
            const std::set<int> sorted =
                isStated ? std::set(summary.groups.at(name).begin(), summary.groups.at(name).end()) : m_users[name];
            members.assign(sorted.begin(), sorted.end());
        }
        return members;
    }

    Index groupOf(const std::string& name, const World::Rank& rank)
    {
        const std::vector<int>& members = membersOf(name, *rank.source);
        if (!rank.isCopy() || std::ranges::binary_search(members, rank.rank)) {
            const auto [known, isNew] = m_ofList.try_emplace({name, &members}, none);
            if (isNew)
                known->second = add(name, members);
            return known->second;
        }
        const std::vector<int> like = likeGroup(members, rank.rank, m_world.size);
        const auto recorded = m_firstNames.find(like);
        const bool isRecordedOne = recorded != m_firstNames.end() && !m_known.contains({name, like}) &&
                                   !rank.source->groups.contains(recorded->second);
        return add(isRecordedOne ? recorded->second : name, like);
    }

    Index add(const std::string& name, const std::vector<int>& members)
    {
        if (members.empty())
            return none;
        const auto [found, added] = m_known.try_emplace({name, members}, static_cast<Index>(m_world.groups.size()));
        if (added) {
            m_world.groups.push_back({name, members});
            m_firstNames.try_emplace(members, name);
        }
        return found->second;
    }

    World& m_world;
    std::vector<int> m_everyone;
    std::map<std::string, std::set<int>> m_users;
    std::map<std::pair<std::string, std::vector<int>>, Index> m_known;
    std::map<std::vector<int>, std::string> m_firstNames; ///< By the members.
    std::map<std::pair<std::string, const RankSummary*>, std::vector<int>> m_lists;
    std::map<std::pair<std::string, const std::vector<int>*>, Index> m_ofList;
};

} // namespace

const World::Rank* World::find(int rank) const
{
    const auto found = std::ranges::lower_bound(ranks, rank, {}, &Rank::rank);
    return found != ranks.end() && found->rank == rank ? &*found : nullptr;
}

std::map<int, std::vector<Index>> World::collectivesOf(Index group) const
{
    std::map<int, std::vector<Index>> result;
    for (const int member : groups[group].members) {
        const Rank* rank = find(member);
        if (!rank)
            continue;
        std::vector<Index>& own = result[member];
        for (Index at = 0; at < rank->groupOf.size(); ++at) {
            if (rank->groupOf[at] == group && !rank->source->comms[at].isPointToPoint())
                own.push_back(at);
        }
    }
    return result;
}

std::map<World::Channel, World::ChannelEnds> World::channels() const
{
    const auto lacksGroup = [](const Comm& comm) { return comm.isPointToPoint() && comm.group.empty(); };
    const bool byGroup = std::ranges::none_of(
        ranks, [&](const Rank& rank) { return std::ranges::any_of(rank.source->comms, lacksGroup); });
    std::map<Channel, ChannelEnds> found;
    for (const Rank& rank : ranks) {
        for (Index at = 0; at < rank.source->comms.size(); ++at) {
            const Comm& comm = rank.source->comms[at];
            if (!comm.isPointToPoint() || comm.peer < 0)
                continue;
            const std::string group = byGroup ? comm.group : "";
            if (comm.type == CommType::Send)
                found[{rank.rank, comm.peer, comm.tag, group}].sends.push_back(at);
            else
                found[{comm.peer, rank.rank, comm.tag, group}].receives.push_back(at);
        }
    }
    return found;
}

bool agree(const Comm& a, const Comm& b)
{
    const bool uneven = a.type == CommType::AllToAll || a.type == CommType::Scatter || a.type == CommType::Gather ||
                        a.uneven || b.uneven;
    return a.type == CommType::Unknown || b.type == CommType::Unknown ||
           (a.type == b.type && (uneven || a.bytes < 0 || b.bytes < 0 || a.bytes == b.bytes));
}

bool anyPointToPoint(const World& world)
{
    return std::ranges::any_of(world.ranks, [](const World::Rank& rank) {
        return std::ranges::any_of(rank.source->comms, &Comm::isPointToPoint);
    });
}

World makeWorld(std::span<const RankSummary* const> summaries, int fillTo)
{
    World world;
    for (const RankSummary* summary : summaries) {
        world.size = std::max({world.size, summary->worldSize, summary->rank + 1});
        world.ranks.push_back({summary->rank, summary, {}});
    }
    const bool fills = fillTo > 0 && !summaries.empty() && !anyPointToPoint(world);
    world.size = fills ? std::max(world.size, fillTo) : world.size;
    std::vector<World::Rank> copies;
    for (int rank = 0; rank < world.size; ++rank) {
        if (!world.find(rank) && fills)
            copies.push_back({rank, summaries.front(), {}});
        else if (!world.find(rank))
            world.absent.push_back(rank);
    }
    world.ranks.insert(world.ranks.end(), copies.begin(), copies.end());
    GroupFinder finder(world, summaries);
    for (World::Rank& rank : world.ranks)
        finder.identify(rank);
    for (World::Rank& rank : world.ranks)
        rank.repeatsSource = rank.isCopy() && rank.groupOf == world.ranks.front().groupOf;
    std::ranges::sort(world.ranks, {}, &World::Rank::rank);
    return world;
}

int fillSize(const Repairs& repairs, std::span<const RankSummary* const> summaries)
{
    int recorded = 0;
    for (const RankSummary* summary : summaries)
        recorded = std::max({recorded, summary->worldSize, summary->rank + 1});
    if (lastEnabled<action::SetWorldSize>(repairs))
        return recorded;
    const auto* fill = lastEnabled<action::FillRanks>(repairs);
    if (!fill)
        return 0;
    const bool isStated = std::ranges::any_of(summaries, [](const RankSummary* each) { return each->worldSize > 1; });
    return isStated ? recorded : fill->worldSize;
}

int resizedTo(const Repairs& repairs, const World& world)
{
    if (const auto* wanted = lastEnabled<action::SetWorldSize>(repairs))
        return wanted->worldSize == world.size ? 0 : wanted->worldSize;
    const auto* fill = lastEnabled<action::FillRanks>(repairs);
    return fill && fill->worldSize > world.size ? fill->worldSize : 0;
}

} // namespace tracemend
