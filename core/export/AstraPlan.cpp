#include "core/export/AstraPlan.h"

#include "core/base/Json.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// The simulator aborts on an empty send, and never ends an all-gather that is smaller than its number of splits.
constexpr std::int64_t leastBytes = 4;
constexpr std::int64_t leastGathered = 64;

CommType standIn(CommType type)
{
    switch (type) {
    case CommType::Barrier:
        return CommType::AllReduce;
    case CommType::Reduce:
    case CommType::ReduceScatterBlock:
    case CommType::Scatter:
        return CommType::ReduceScatter;
    case CommType::Gather:
        return CommType::AllGather;
    default:
        return type;
    }
}

/// A group keeps its name if that is a number that no other has. Others get one that depends on the group alone.
std::vector<std::string> numberGroups(const World& world, Groups& file)
{
    std::vector<std::string> numbers;
    for (const World::Group& group : world.groups) {
        const bool everyone = std::cmp_equal(group.members.size(), world.size);
        const std::uint64_t stated = parseInteger(group.name).value_or(0);
        constexpr std::uint64_t madeFrom = 1'000'000;
        std::uint64_t number = stated;
        if (stated == 0 || stated >= madeFrom || std::to_string(stated) != group.name ||
            std::ranges::count(world.groups, group.name, &World::Group::name) > 1) {
            Fingerprint hash;
            const std::string key = group.name + jsonText(Json(group.members));
            hash.add(key.data(), key.size());
            number = madeFrom + hash.crc64 % (1000 * madeFrom);
        }
        while (file.contains(std::to_string(number)))
            ++number;
        numbers.push_back(everyone && group.name == worldGroup ? group.name : std::to_string(number));
        if (numbers.back() != worldGroup && group.members.size() > 1)
            file[numbers.back()] = group.members;
    }
    return numbers;
}

void adaptCollective(SimulatedComm& simulated, std::int64_t commonBytes, const std::string& number)
{
    Comm& comm = *simulated.comm;
    if (standIn(comm.type) != comm.type)
        simulated.changes.push_back(fmt::format("{} is not simulated, so {} stands in for it", describe(comm.type),
                                                describe(standIn(comm.type))));
    else if (comm.bytes != commonBytes)
        simulated.changes.push_back(fmt::format("an uneven {} has the largest rank's size", describe(comm.type)));
    comm.type = standIn(comm.type);
    comm.bytes = std::max(commonBytes, comm.type == CommType::AllGather ? leastGathered : leastBytes);
    if (comm.bytes != commonBytes && simulated.changes.empty())
        simulated.changes.push_back(fmt::format("a tiny {} was raised to {} bytes", describe(comm.type), comm.bytes));
    if (comm.group != number)
        simulated.changes.push_back(fmt::format("group {} is numbered {}", shortened(comm.group), number));
    comm.group = number;
}

} // namespace

AstraPlan planForAstraSim(const World& world)
{
    AstraPlan plan;
    for (const World::Rank& rank : world.ranks) {
        std::vector<SimulatedComm>& list = plan.byRank[rank.rank];
        for (const Comm& comm : rank.source->comms) {
            SimulatedComm& simulated = list.emplace_back();
            if (!comm.isPointToPoint() || comm.peer == rank.rank) {
                simulated.changes = {"communication with no other rank is compute"}; // unless its group claims it below
                continue;
            }
            simulated.comm = comm;
            simulated.comm->group.clear();
            simulated.comm->bytes = std::max(comm.bytes, leastBytes);
            if (comm.bytes < leastBytes)
                simulated.changes.push_back(
                    fmt::format("a tiny {} was raised to {} bytes", describe(comm.type), leastBytes));
        }
    }
    const std::vector<std::string> numbers = numberGroups(world, plan.groups);
    for (Index group = 0; group < world.groups.size(); ++group) {
        if (world.groups[group].members.size() < 2)
            continue;
        const auto byRank = world.collectivesOf(group);
        std::vector<std::int64_t> sizes;
        for (const auto& [rank, own] : byRank) {
            sizes.resize(std::max(sizes.size(), own.size()));
            for (std::size_t at = 0; at < own.size(); ++at)
                sizes[at] = std::max(sizes[at], world.find(rank)->source->comms[own[at]].bytes);
        }
        for (const auto& [rank, own] : byRank) {
            for (std::size_t at = 0; at < own.size(); ++at) {
                SimulatedComm& simulated = plan.byRank[rank][own[at]] = {world.find(rank)->source->comms[own[at]], {}};
                adaptCollective(simulated, sizes[at], numbers[group]);
            }
        }
    }
    return plan;
}

} // namespace tracemend
