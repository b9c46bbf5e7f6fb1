#include "core/target/Hardware.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// Transfers of one type and size, in the simulator's terms: each step takes the latency, and sends one chunk.
struct TransferSample {
    double steps = 0;
    double bytes = 0;   ///< Of all its steps.
    double reduced = 0; ///< The bytes that the simulator also passes through the device's memory.
    double time = 0;    ///< The median of what was measured, in nanoseconds.
    double count = 0;
};

/// Collectives run on a ring, and an all-to-all sends to all ranks at once. Other types are not simulated as they ran.
std::optional<TransferSample> sampleOf(CommType type, double bytes, double ranks)
{
    const double moved = bytes / ranks * (ranks - 1);
    constexpr double passesOfAReduction = 3;
    switch (type) {
    case CommType::AllReduce:
        return TransferSample{2 * (ranks - 1), 2 * moved, passesOfAReduction * moved};
    case CommType::ReduceScatter:
        return TransferSample{ranks - 1, moved, passesOfAReduction * moved};
    case CommType::AllGather:
        return TransferSample{ranks - 1, moved * ranks};
    case CommType::AllToAll:
        return TransferSample{1, bytes / ranks};
    case CommType::Send:
        return TransferSample{1, bytes};
    default:
        return std::nullopt;
    }
}

std::vector<TransferSample> sampleTransfers(const World& world, const MultiRankReplay& multiRank, Hardware& hardware)
{
    std::map<std::tuple<CommType, std::int64_t, std::size_t>, std::vector<Nanos>> times;
    for (const MeasuredCollective& measured : multiRank.collectives) {
        const std::vector<MatchedCollective::Participant>& participants = measured.collective.participants;
        const Comm& comm = commOf(world, participants.front());
        if (participants.size() < 2 || measured.transfer <= 0 || !comm.isComplete())
            continue;
        double bytes = 0;
        for (const MatchedCollective::Participant participant : participants) {
            bytes += static_cast<double>(commOf(world, participant).bytes) / static_cast<double>(participants.size());
            hardware.includesWaiting |= world.ranks[participant.rank].isCopy();
        }
        times[{comm.type, std::llround(bytes), participants.size()}].push_back(measured.transfer);
    }
    std::vector<TransferSample> samples;
    for (auto& [key, measured] : times) {
        const auto [type, bytes, ranks] = key;
        auto sample = sampleOf(type, static_cast<double>(bytes), static_cast<double>(ranks));
        if (!sample || bytes <= 0)
            continue;
        std::ranges::sort(measured);
        sample->time = static_cast<double>(measured[(measured.size() - 1) / 2]);
        sample->count = static_cast<double>(measured.size());
        hardware.transfers += static_cast<Index>(measured.size());
        samples.push_back(*sample);
    }
    return samples;
}

/// Least squares of time = steps * latency + bytes * timePerByte. Each sample weighs the inverse of its time, so
/// that small transfers tell the latency although large ones take most of the time.
void fitLinks(const std::vector<TransferSample>& samples, Hardware& hardware)
{
    const auto memoryTime = [&](const TransferSample& sample) {
        return sample.reduced / hardware.memoryBytesPerSecond * second;
    };
    double stepsSteps = 0, stepsBytes = 0, bytesBytes = 0, stepsTime = 0, bytesTime = 0;
    double allSteps = 0, allBytes = 0, linkTime = 0;
    double quickestStep = maxDuration;
    double leastTimePerByte = maxDuration;
    for (const TransferSample& sample : samples) {
        const double time = std::max(sample.time - memoryTime(sample), sample.time / 10);
        const double weight = sample.count / time;
        stepsSteps += weight * sample.steps * sample.steps;
        stepsBytes += weight * sample.steps * sample.bytes;
        bytesBytes += weight * sample.bytes * sample.bytes;
        stepsTime += weight * sample.steps * time;
        bytesTime += weight * sample.bytes * time;
        allSteps += sample.count * sample.steps;
        allBytes += sample.count * sample.bytes;
        linkTime += sample.count * time;
        quickestStep = std::min(quickestStep, time / sample.steps);
        leastTimePerByte = std::min(leastTimePerByte, time / sample.bytes);
    }
    const double determinant = stepsSteps * bytesBytes - stepsBytes * stepsBytes;
    const bool sizesDiffer = determinant > 1e-3 * stepsSteps * bytesBytes;
    const double latency = sizesDiffer ? (stepsTime * bytesBytes - bytesTime * stepsBytes) / determinant : 0;
    hardware.isLatencyFitted = latency > 0;
    // The bandwidth takes the rest of the time, so that the sum is what was measured. Where latency explains nearly
    // all of it, any bandwidth would fit, so it stays within reach of the best rate that a transfer achieved.
    constexpr double mostHeadroom = 4;
    const double longestLatency = (linkTime - allBytes * leastTimePerByte / mostHeadroom) / allSteps;
    hardware.latency =
        hardware.isLatencyFitted ? std::min(latency, longestLatency) : std::min(hardware.latency, quickestStep / 2);
    hardware.linkBytesPerSecond = allBytes / (linkTime - allSteps * hardware.latency) * second;

    double errors = 0;
    double measured = 0;
    for (const TransferSample& sample : samples) {
        const double fitted =
            sample.steps * hardware.latency + sample.bytes / hardware.linkBytesPerSecond * second + memoryTime(sample);
        errors += sample.count * std::abs(fitted - sample.time);
        measured += sample.count * sample.time;
    }
    hardware.fitError = errors / measured;
}

} // namespace

std::string Hardware::networkText() const
{
    const std::string links =
        fmt::format("{:.4g} GB/s and {} a link", linkBytesPerSecond / 1e9, durationText(std::llround(latency)));
    if (transfers == 0)
        return links + ", the defaults, since no transfer with a size and a time was matched across ranks";
    return fmt::format("{}, fitted to {} with an error of {:.0f}%{}{}", links, counted(transfers, "transfer"),
                       100 * fitError,
                       isLatencyFitted ? "" : "; their sizes do not tell the latency, so that is a default",
                       includesWaiting ? "; their times include waiting for ranks that were not recorded" : "");
}

std::string Hardware::deviceText() const
{
    const auto source = [](bool isMeasured) { return isMeasured ? "the kernels' mean" : "a default"; };
    return fmt::format("{:.4g} TFLOP/s ({}) and {:.4g} GB/s of memory ({})", operationsPerSecond / 1e12,
                       source(isComputeMeasured), memoryBytesPerSecond / 1e9, source(isMemoryMeasured));
}

Hardware fitHardware(const World& world, const MultiRankReplay& multiRank, const CostTotals& costs)
{
    Hardware hardware{.ranks = world.size};
    hardware.isComputeMeasured = costs.countedTime > 0;
    if (hardware.isComputeMeasured)
        hardware.operationsPerSecond = costs.operations / costs.countedTime * second;
    hardware.isMemoryMeasured = costs.movingTime > 0 && costs.bytes > 0;
    if (hardware.isMemoryMeasured)
        hardware.memoryBytesPerSecond = costs.bytes / costs.movingTime * second;
    if (const std::vector<TransferSample> samples = sampleTransfers(world, multiRank, hardware); !samples.empty())
        fitLinks(samples, hardware);
    return hardware;
}

} // namespace tracemend
