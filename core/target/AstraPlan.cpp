#include "core/target/AstraPlan.h"

#include "core/base/Json.h"
#include "core/base/Numbers.h"
#include "core/replay/MultiRankReplay.h"
#include "core/replay/World.h"
#include "core/target/Network.h"

#include <fmt/format.h>
#include <utility>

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

/// The simulator gives every rank the same size. With the mean, these move the bytes that were sent.
bool takesMean(CommType type)
{
    return type == CommType::AllToAll || type == CommType::AllGather;
}

/// The sizes that no record gives, by the recorded comm.
using Estimates = std::unordered_map<const Comm*, std::int64_t>;

Estimates estimateSizes(const World& world, const MultiRankReplay& multiRank, const Network& network)
{
    Estimates estimates;
    for (const MeasuredCollective& measured : multiRank.collectives) {
        std::vector<int> members;
        std::int64_t known = -1;
        for (const MatchedCollective::Participant participant : measured.collective.participants) {
            members.push_back(world.ranks[participant.rank].rank);
            known = std::max(known, commOf(world, participant).bytes);
        }
        const CommType type = standIn(commOf(world, measured.collective.participants.front()).type);
        if (known < 0 && (measured.start == noTime || !trafficOf(type, 0, 2)))
            continue;
        for (const MatchedCollective::Participant participant : measured.collective.participants) {
            if (const Comm& comm = commOf(world, participant); comm.bytes < 0)
                estimates.try_emplace(&comm, known >= 0 ? known : network.bytesFor(type, measured.transfer, members));
        }
    }
    return estimates;
}

Comm withEstimate(const Comm& comm, const Estimates& estimates)
{
    Comm completed = comm;
    if (const auto found = estimates.find(&comm); found != estimates.end())
        completed.bytes = found->second;
    return completed;
}

/// The simulator replays a broadcast's duration on its communication unit, whatever the size and the other ranks.
SimulatedComm replayed(const Comm& comm, const std::string& group)
{
    const std::string what = comm.isComplete() ? "size on another rank" : comm.unknowns();
    return {Comm{.type = CommType::Broadcast, .bytes = leastBytes, .group = group},
            {fmt::format("communication of unknown {} keeps its measured time, as a broadcast", what)},
            describe(comm.type)};
}

/// A size stays as it is while some ranks are absent, since a later export will need it for their mean.
void adaptCollective(SimulatedComm& simulated, std::int64_t commonBytes, const std::string& number, bool hasAllRanks)
{
    Comm& comm = *simulated.comm;
    if (standIn(comm.type) != comm.type)
        simulated.changes.push_back(fmt::format("{} is not simulated, so {} stands in for it", describe(comm.type),
                                                describe(standIn(comm.type))));
    else if (comm.bytes != commonBytes)
        simulated.changes.push_back(fmt::format("an uneven {} has the {} size", describe(comm.type),
                                                takesMean(comm.type) ? "ranks' mean" : "largest rank's"));
    comm.type = standIn(comm.type);
    const std::int64_t least = comm.type == CommType::AllGather ? leastGathered : leastBytes;
    comm.bytes = hasAllRanks ? std::max(commonBytes, least) : commonBytes;
    if (comm.bytes != commonBytes && simulated.changes.empty())
        simulated.changes.push_back(fmt::format("a tiny {} was raised to {} bytes", describe(comm.type), comm.bytes));
    if (comm.group != number)
        simulated.changes.push_back(fmt::format("group {} is numbered {}", shortened(comm.group), number));
    comm.group = number;
}

SimulatedComm adaptAlone(const Comm& comm, int rank)
{
    if (!comm.isComplete())
        return replayed(comm, std::string(worldGroup));
    if (!comm.isPointToPoint() || comm.peer == rank) // unless its group claims it later
        return {std::nullopt, {"communication with no other rank is compute"}};
    SimulatedComm simulated{comm};
    simulated.comm->group.clear();
    simulated.comm->bytes = std::max(comm.bytes, leastBytes);
    if (comm.bytes < leastBytes)
        simulated.changes.push_back(fmt::format("a tiny {} was raised to {} bytes", describe(comm.type), leastBytes));
    return simulated;
}

/// The simulator knows no group for sends, so two groups between the same ranks get tags of their own.
void separateChannels(const World& world, AstraPlan& plan)
{
    constexpr int tagsOfGroup = 1'000'000;
    std::map<std::tuple<int, int, int>, int> groupsSeen;
    for (const auto& [channel, ends] : world.channels()) {
        const int earlierGroups = groupsSeen[{channel.source, channel.destination, channel.tag}]++;
        const auto retag = [&](int rank, const std::vector<Index>& comms) {
            for (const Index at : comms) {
                SimulatedComm& simulated = plan.byRank[rank][at];
                if (earlierGroups == 0 || !simulated.comm)
                    continue;
                simulated.comm->tag = simulated.comm->tag % tagsOfGroup + earlierGroups % 400 * tagsOfGroup;
                simulated.changes.emplace_back("sends and receives of a further group have a tag of their own");
            }
        };
        retag(channel.source, ends.sends);
        retag(channel.destination, ends.receives);
    }
}

void adaptGroup(const World& world, Index group, const std::string& number, const Estimates& estimates, AstraPlan& plan)
{
    struct Sizes {
        std::int64_t largest = 0;
        double sum = 0;
        bool complete = true;
    };
    const auto byRank = world.collectivesOf(group);
    std::vector<Sizes> sizes;
    for (const auto& [rank, own] : byRank) {
        sizes.resize(std::max(sizes.size(), own.size()));
        const std::vector<Comm>& comms = world.find(rank)->source->comms;
        for (std::size_t at = 0; at < own.size(); ++at) {
            const Comm& recorded = comms[own[at]];
            const std::int64_t bytes = recorded.bytes >= 0 ? recorded.bytes : withEstimate(recorded, estimates).bytes;
            sizes[at].largest = std::max(sizes[at].largest, bytes);
            sizes[at].sum += static_cast<double>(bytes);
            sizes[at].complete &= recorded.isComplete() || withEstimate(recorded, estimates).isComplete();
        }
    }
    for (const auto& [rank, own] : byRank) {
        if (world.find(rank)->repeatsSource)
            continue;
        for (std::size_t at = 0; at < own.size(); ++at) {
            const Comm comm = withEstimate(world.find(rank)->source->comms[own[at]], estimates);
            const auto mean = static_cast<std::int64_t>(sizes[at].sum / static_cast<double>(byRank.size()));
            SimulatedComm& simulated = plan.byRank[rank][own[at]];
            simulated = sizes[at].complete ? SimulatedComm{comm} : replayed(comm, number);
            if (sizes[at].complete)
                adaptCollective(simulated, takesMean(comm.type) ? mean : sizes[at].largest, number,
                                byRank.size() == world.groups[group].members.size());
        }
    }
}

} // namespace

AstraPlan planUnchanged(const World& world)
{
    AstraPlan plan;
    for (const World::Rank& rank : world.ranks) {
        if (rank.repeatsSource)
            continue;
        std::vector<SimulatedComm>& list = plan.byRank[rank.rank];
        for (const Comm& comm : rank.source->comms)
            list.push_back({comm});
    }
    return plan;
}

AstraPlan planForAstraSim(const World& world, const MultiRankReplay& multiRank, const Network& network)
{
    const Estimates estimates = estimateSizes(world, multiRank, network);
    AstraPlan plan;
    for (const World::Rank& rank : world.ranks) {
        if (rank.repeatsSource)
            continue;
        std::vector<SimulatedComm>& list = plan.byRank[rank.rank];
        for (const Comm& comm : rank.source->comms)
            list.push_back(adaptAlone(withEstimate(comm, estimates), rank.rank));
    }
    separateChannels(world, plan);
    const std::vector<std::string> numbers = numberGroups(world, plan.groups);
    for (Index group = 0; group < world.groups.size(); ++group) {
        if (world.groups[group].members.size() > 1)
            adaptGroup(world, group, numbers[group], estimates, plan);
    }
    for (const World::Rank& rank : world.ranks) {
        if (rank.repeatsSource)
            continue;
        std::vector<SimulatedComm>& list = plan.byRank[rank.rank];
        for (std::size_t at = 0; at < list.size(); ++at) {
            list[at].isEstimate = list[at].comm && list[at].incomplete.empty() && rank.source->comms[at].bytes < 0;
            if (list[at].isEstimate)
                list[at].changes.emplace_back("an unknown size is estimated from the measured transfer time");
        }
    }
    return plan;
}

} // namespace tracemend
