#include "core/target/Resizing.h"

#include "core/base/Text.h"

#include <fmt/format.h>

#include <numeric>
#include <set>
#include <utility>

namespace tracemend {
namespace {

/// Why a rank's communication has no defined size on another number of ranks. Empty if it has one.
std::string obstacleOf(const World& world, const World::Rank& rank, std::size_t at)
{
    const Comm& comm = rank.source->comms[at];
    if (comm.isPointToPoint())
        return "nothing says who its peer would be";
    if (!comm.isComplete())
        return fmt::format("its {} is unknown", comm.unknowns());
    if (rank.groupOf[at] == none || std::cmp_not_equal(world.groups[rank.groupOf[at]].members.size(), world.size))
        return fmt::format("its group {} has only some of the ranks, and nothing says which groups would grow",
                           shortened(comm.group));
    if (comm.type == CommType::AllToAll || comm.type == CommType::Scatter || comm.uneven)
        return "what each rank gets depends on how the model is split";
    if (rank.source->commPurposes[at] == CommPurpose::Activations)
        return "it moves the activations of a model that is split across the ranks, whose kernels would change too";
    return "";
}

/// For each of a rank's comms, whether it gathers shards, whose sum stays the same on any number of ranks.
std::vector<bool> findShards(const RankSummary& rank, int recordedSize)
{
    std::set<std::int64_t> scattered;
    for (const Comm& comm : rank.comms) {
        if (comm.type == CommType::ReduceScatter || comm.type == CommType::ReduceScatterBlock)
            scattered.insert(comm.bytes / recordedSize);
    }
    std::vector<bool> isShard;
    for (std::size_t at = 0; at < rank.comms.size(); ++at) {
        // Gradients may be reduced in a type that is twice or half as wide as that of the parameters.
        const std::int64_t bytes = rank.comms[at].bytes;
        const bool hasGradient =
            scattered.contains(bytes) || scattered.contains(2 * bytes) || scattered.contains(bytes / 2);
        isShard.push_back(rank.comms[at].type == CommType::AllGather &&
                          (hasGradient || rank.commPurposes[at] == CommPurpose::ShardedParameters));
    }
    return isShard;
}

} // namespace

void checkResizable(const World& world, int size)
{
    const auto refuse = [size](const std::string& why) {
        return Failure(fmt::format("cannot export for {} ranks, since only a data-parallel job can change its size: {}",
                                   size, why));
    };
    for (const World::Rank& rank : world.ranks) {
        if (rank.source->comms.empty())
            throw refuse(fmt::format("rank {} has no collective to spread over the ranks. Record on at least two, or "
                                     "make plain copies with --fill-ranks",
                                     rank.rank));
        for (std::size_t at = 0; at < rank.source->comms.size(); ++at) {
            if (const std::string obstacle = obstacleOf(world, rank, at); !obstacle.empty())
                throw refuse(
                    fmt::format("rank {} has the {}, and {}", rank.rank, rank.source->comms[at].summary(), obstacle));
        }
    }
}

void resize(const World& world, int size, AstraPlan& plan)
{
    for (const World::Rank& rank : world.ranks) {
        if (rank.repeatsSource)
            continue;
        const std::vector<bool> isShard = findShards(*rank.source, world.size);
        std::vector<SimulatedComm>& list = plan.byRank.at(rank.rank);
        for (std::size_t at = 0; at < list.size(); ++at) {
            list[at].changes.push_back(fmt::format("a collective spans {} ranks in place of {}", size, world.size));
            if (!list[at].comm)
                continue;
            Comm& comm = *list[at].comm;
            if (isShard[at]) {
                const double whole = static_cast<double>(comm.bytes) * world.size;
                comm.bytes = std::llround(std::min<double>(std::ceil(whole / size), maxCommBytes));
                list[at].changes.push_back(fmt::format("an all-gather of shards sends 1/{} of the whole", size));
            } else if (comm.type == CommType::AllGather) {
                list[at].changes.emplace_back(
                    "an all-gather that is not seen to be of shards keeps its size on each rank");
            }
        }
    }
    for (auto& [name, members] : plan.groups) {
        members.resize(static_cast<std::size_t>(size));
        std::iota(members.begin(), members.end(), 0);
    }
}

} // namespace tracemend
