#include "core/target/Network.h"

namespace tracemend {
namespace {

double phaseTime(const Network& network, CommType type, double bytes, double ranks, Link link)
{
    const auto traffic = trafficOf(type, bytes, ranks);
    return traffic ? traffic->time(link, network.memoryBytesPerSecond) : 0;
}

/// A collective of all ranks runs on one level after the other.
double timeOnTwoLevels(const Network& network, CommType type, double bytes)
{
    const double inNode = network.ranksInNode;
    const double nodes = network.ranks / inNode;
    const auto inner = [&](CommType phase, double size) {
        return phaseTime(network, phase, size, inNode, network.link);
    };
    const auto outer = [&](double size) { return phaseTime(network, type, size, nodes, network.betweenNodes); };
    switch (type) {
    case CommType::AllReduce:
        return inner(CommType::ReduceScatter, bytes) + outer(bytes / inNode) +
               inner(CommType::AllGather, bytes / inNode);
    case CommType::ReduceScatter:
        return inner(type, bytes) + outer(bytes / inNode);
    case CommType::AllGather:
        return outer(bytes) + inner(type, bytes * nodes);
    default:
        return inner(type, bytes) + outer(bytes);
    }
}

double exactTime(const Network& network, CommType type, double bytes, std::span<const int> members)
{
    const int inNode = network.ranksInNode;
    if (inNode > 0 && type != CommType::Send && std::ssize(members) == network.ranks)
        return timeOnTwoLevels(network, type, bytes);
    const bool leavesNode = inNode > 0 && members.front() / inNode != members.back() / inNode;
    return phaseTime(network, type, bytes, static_cast<double>(members.size()),
                     leavesNode ? network.betweenNodes : network.link);
}

} // namespace

std::optional<Traffic> trafficOf(CommType type, double bytes, double ranks)
{
    const double others = ranks - 1;
    switch (type) {
    case CommType::AllReduce:
        return Traffic{2 * others, bytes / ranks, others};
    case CommType::ReduceScatter:
        return Traffic{others, bytes / ranks, others};
    case CommType::AllGather:
        return Traffic{others, bytes};
    case CommType::AllToAll:
        return Traffic{others, bytes / ranks};
    case CommType::Send:
        return Traffic{1, bytes};
    default:
        return std::nullopt;
    }
}

Nanos Network::timeOf(CommType type, std::int64_t bytes, std::span<const int> members) const
{
    return scaled(1, exactTime(*this, type, static_cast<double>(bytes), members));
}

std::int64_t Network::bytesFor(CommType type, Nanos time, std::span<const int> members) const
{
    constexpr double probe = 1e9;
    const double fixed = exactTime(*this, type, 0, members);
    const double perByte = (exactTime(*this, type, probe, members) - fixed) / probe;
    return perByte > 0
               ? std::llround(std::clamp<double>((static_cast<double>(time) - fixed) / perByte, 0, maxCommBytes))
               : 0;
}

std::vector<Nanos> Network::endsOf(CommType type, std::int64_t bytes, std::vector<Nanos> arrivals) const
{
    const std::size_t count = arrivals.size();
    const Traffic traffic = trafficOf(type, static_cast<double>(bytes), static_cast<double>(count)).value();
    const Nanos hop = scaled(1, traffic.stepTime(link));
    const Nanos reduction = scaled(1, traffic.reductionTime(memoryBytesPerSecond));
    std::vector<Nanos> ends = std::move(arrivals);
    for (std::size_t step = 1; step <= static_cast<std::size_t>(traffic.steps); ++step) {
        const std::vector<Nanos> sent = ends;
        const std::size_t distance = type == CommType::AllToAll ? step : 1;
        for (std::size_t rank = 0; rank < count; ++rank) {
            ends[rank] = std::max(ends[rank], addTime(sent[(rank + count - distance) % count], hop));
            if (step <= static_cast<std::size_t>(traffic.reductions))
                ends[rank] = addTime(ends[rank], reduction);
        }
    }
    return ends;
}

} // namespace tracemend
