#include "core/target/Hardware.h"

#include "core/base/Format.h"
#include "core/base/Median.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

// The defaults are of the order of a current data-centre GPU. The latencies are those of NCCL's own model.
constexpr double defaultOperationsPerSecond = 300e12;
constexpr double defaultMemoryBytesPerSecond = 2e12;
constexpr double defaultBandwidth = 50e9;
constexpr double defaultBandwidthInNode = 300e9;
constexpr double defaultFixedCost = 6600;
constexpr double defaultStepCost = 600;
constexpr double extraLatencyBetweenNodes = 2100;

bool isWithin(double value, double least, double most)
{
    return value >= least && value <= most;
}

/// Transfers of one type and size.
struct Sample {
    Traffic traffic;
    std::vector<Nanos> times;
    double time = 0;     ///< The one that stands for them.
    double newSteps = 0; ///< Of the traffic in the exported job.

    double count() const { return static_cast<double>(times.size()); }
};

double weightedMedian(std::vector<std::pair<double, double>> valuesAndWeights)
{
    std::ranges::sort(valuesAndWeights);
    double left = 0;
    for (const auto& [value, weight] : valuesAndWeights)
        left += weight / 2;
    for (const auto& [value, weight] : valuesAndWeights) {
        left -= weight;
        if (left <= 0)
            return value;
    }
    return 0;
}

// A transfer takes a fixed cost, a cost for each step, and the time of its bytes. Small transfers tell the first, and
// large ones the last. Each needs the other, so the fit goes back and forth a few times. It takes medians, since some
// transfers hold waiting that the ranks' clocks do not show.
class LinkFitter {
public:
    LinkFitter(const World& world, const MultiRankReplay& multiRank, Hardware& hardware)
        : m_world(world), m_hardware(hardware), m_network(hardware.network)
    {
        for (const MeasuredCollective& measured : multiRank.collectives)
            add(measured);
        for (auto& [key, sample] : m_samples) {
            // With no other rank recorded, the quickest transfer is the one with the least waiting in it.
            sample.time =
                static_cast<double>(m_includesWaiting ? std::ranges::min(sample.times) : median(sample.times));
            hardware.transfers += static_cast<Index>(sample.times.size());
        }
    }

    void run()
    {
        if (m_hardware.isMemoryMeasured && memoryExplainsTooMuch()) {
            m_hardware.isMemoryMeasured = false;
            m_network.memoryBytesPerSecond = defaultMemoryBytesPerSecond;
        }
        constexpr int rounds = 4;
        for (int round = 0; round < rounds; ++round) {
            fitOverhead();
            fitBandwidth();
        }
        m_hardware.fixedCost = m_fixedCost;
        m_hardware.fitError =
            findError({m_bandwidth, latencyFor([](const Sample& each) { return each.traffic.steps; })});
        m_network.link = {m_bandwidth, latencyFor([](const Sample& each) { return each.newSteps; })};
        explain();
    }

private:
    static constexpr double smallBytes = 64 << 10;
    static constexpr double largeBytes = 256 << 10;

    void add(const MeasuredCollective& measured)
    {
        const std::vector<MatchedCollective::Participant>& participants = measured.collective.participants;
        const Comm& comm = commOf(m_world, participants.front());
        if (participants.size() < 2 || measured.transfer <= 0 || !comm.isComplete())
            return;
        const auto ranks = static_cast<double>(participants.size());
        double bytes = 0;
        for (const MatchedCollective::Participant participant : participants)
            bytes += static_cast<double>(commOf(m_world, participant).bytes) / ranks;
        auto traffic = trafficOf(comm.type, bytes, ranks);
        if (!traffic)
            return;
        const auto isRecorded = [this](MatchedCollective::Participant each) {
            return !m_world.ranks[each.rank].isCopy();
        };
        m_includesWaiting = m_includesWaiting || std::ranges::count_if(participants, isRecorded) < 2;
        const double newRanks = std::cmp_equal(participants.size(), m_world.size) ? m_network.ranks : ranks;
        double newSteps = trafficOf(comm.type, bytes, newRanks)->steps;
        if (comm.type == CommType::Send) {
            traffic = trafficOfBatch(participants.front());
            newSteps = traffic->steps;
        }
        Sample& sample = m_samples[{comm.type, std::llround(traffic->bytes()), traffic->steps}];
        sample.traffic = *traffic;
        sample.newSteps = newSteps;
        sample.times.push_back(measured.transfer);
    }

    /// The sends of one kernel share its time, and the simulator runs them one after another.
    Traffic trafficOfBatch(MatchedCollective::Participant send) const
    {
        const std::vector<Comm>& comms = m_world.ranks[send.rank].source->comms;
        const OpIndex kernel = comms[send.comm].op;
        std::size_t at = send.comm;
        while (at > 0 && comms[at - 1].op == kernel)
            --at;
        double sends = 0;
        double bytes = 0;
        for (; at < comms.size() && comms[at].op == kernel; ++at) {
            if (comms[at].type != CommType::Send)
                continue;
            ++sends;
            bytes += static_cast<double>(std::max<std::int64_t>(comms[at].bytes, 0));
        }
        return {sends, bytes / sends};
    }

    double memoryTime(const Sample& sample) const
    {
        return sample.traffic.reductions * sample.traffic.reductionTime(m_network.memoryBytesPerSecond);
    }
    double overhead(const Sample& sample) const { return m_fixedCost + m_stepCost * sample.traffic.steps; }

    bool memoryExplainsTooMuch() const
    {
        return std::ranges::any_of(
            m_samples, [this](const auto& entry) { return memoryTime(entry.second) > entry.second.time / 3; });
    }

    void fitOverhead()
    {
        std::vector<std::pair<double, double>> costs;
        double leastPerStep = maxDuration;
        double least = maxDuration;
        for (const auto& [key, sample] : m_samples) {
            const double rest =
                std::max(sample.time - sample.traffic.bytes() / m_bandwidth * second - memoryTime(sample), 0.0);
            // Where no transfer is large, the bandwidth is a default, and all the rest is overhead.
            const bool tellsOverhead = sample.traffic.bytes() <= smallBytes ||
                                       (!m_hardware.isBandwidthMeasured && sample.traffic.bytes() < largeBytes);
            if (tellsOverhead && !m_includesWaiting)
                costs.emplace_back(rest - defaultStepCost * sample.traffic.steps, sample.count());
            leastPerStep = std::min(leastPerStep, sample.time / sample.traffic.steps);
            least = std::min(least, sample.time);
        }
        m_stepCost = std::min(defaultStepCost, leastPerStep);
        m_fixedCost = costs.empty() ? std::min(defaultFixedCost, least / 20) : std::max(weightedMedian(costs), 0.0);
    }

    void fitBandwidth()
    {
        std::vector<std::pair<double, double>> timesPerByte;
        for (const auto& [key, sample] : m_samples) {
            const double rest = sample.time - overhead(sample) - memoryTime(sample);
            // A sample counts by its bytes, and by the part of its time that is the link's.
            const double weight = sample.count() * sample.traffic.bytes() * rest / sample.time;
            if (sample.traffic.bytes() >= largeBytes && rest >= sample.time / 3)
                timesPerByte.emplace_back(rest / sample.traffic.bytes(), weight);
        }
        const double fitted = timesPerByte.empty() ? 0 : second / weightedMedian(timesPerByte);
        m_hardware.isBandwidthMeasured = isWithin(fitted, 0.1e9, 1800e9);
        m_bandwidth = m_hardware.isBandwidthMeasured ? fitted : defaultBandwidth;
    }

    /// The simulator knows only a latency for each step, so the fixed cost is spread over the steps of a mean transfer.
    template <typename StepsOf>
    double latencyFor(StepsOf stepsOf) const
    {
        double transfers = 0;
        double steps = 0;
        for (const auto& [key, sample] : m_samples) {
            transfers += sample.count();
            steps += sample.count() * stepsOf(sample);
        }
        return m_stepCost + m_fixedCost * (steps > 0 ? transfers / steps : 0.5 / std::max(m_network.ranks - 1, 1));
    }

    double findError(Link link) const
    {
        double errors = 0;
        double measured = 0;
        for (const auto& [key, sample] : m_samples) {
            for (const Nanos time : sample.times) {
                errors +=
                    std::abs(sample.traffic.time(link, m_network.memoryBytesPerSecond) - static_cast<double>(time));
                measured += static_cast<double>(time);
            }
        }
        return measured > 0 ? errors / measured : 0;
    }

    void explain() const
    {
        constexpr double poorFit = 0.5;
        std::vector<std::string>& defaults = m_hardware.defaults;
        if (std::ranges::all_of(m_world.ranks, [](const World::Rank& rank) { return rank.source->comms.empty(); }))
            return;
        if (m_samples.empty())
            return defaults.push_back("The links are defaults, since no transfer has both a size and a time.");
        if (!m_hardware.isBandwidthMeasured)
            defaults.emplace_back(
                "The bandwidth is a default, since no transfer is large enough to show a credible one.");
        if (m_includesWaiting)
            defaults.emplace_back("The latency is a default and the bandwidth may be too low, since a rank that was "
                                  "recorded alone cannot tell waiting from transfer.");
        else if (m_hardware.fitError > poorFit)
            defaults.push_back(fmt::format("The links fit poorly: the transfers' times are off by {:.0f}%.",
                                           100 * m_hardware.fitError));
    }

    const World& m_world;
    Hardware& m_hardware;
    Network& m_network;
    std::map<std::tuple<CommType, std::int64_t, double>, Sample> m_samples;
    bool m_includesWaiting = false;
    double m_fixedCost = defaultFixedCost;
    double m_stepCost = defaultStepCost;
    double m_bandwidth = defaultBandwidth;
};

/// 0 if the kernels that show it are too small a part of the compute.
double speedOf(CostTotals::Rate rate, const CostTotals& costs)
{
    return rate.time > costs.time / 100 ? rate.work / rate.time * second : 0;
}

/// The recorded links are those within a node if the recorded job fits into one, and else those between nodes.
void addSecondLevel(Hardware& hardware, int recordedRanks, int ranksInNode)
{
    Network& network = hardware.network;
    network.ranksInNode = ranksInNode;
    network.betweenNodes = {network.link.bytesPerSecond, network.link.latency + extraLatencyBetweenNodes};
    if (recordedRanks <= ranksInNode) {
        network.betweenNodes.bytesPerSecond = std::min(network.link.bytesPerSecond, defaultBandwidth);
        hardware.defaults.emplace_back(
            "The links between nodes are defaults, since the recorded job fits into one node.");
    } else {
        network.link.bytesPerSecond = std::max(network.link.bytesPerSecond, defaultBandwidthInNode);
        hardware.defaults.emplace_back(
            "The links within a node are defaults, since the recorded transfers show only the slowest link.");
    }
}

std::string linkText(Link link)
{
    return fmt::format("{:.4g} GB/s and {}", link.bytesPerSecond / 1e9, durationText(std::llround(link.latency)));
}

} // namespace

std::string Hardware::networkText() const
{
    const std::string links =
        network.ranksInNode == 0
            ? linkText(network.link) + " a link"
            : fmt::format("{} in a node, {} between nodes", linkText(network.link), linkText(network.betweenNodes));
    if (transfers == 0)
        return links + ", the defaults";
    return fmt::format("{}, {} {} with an error of {:.0f}%", links,
                       isBandwidthMeasured ? "fitted to" : "of which the bandwidth is a default, for",
                       counted(transfers, "transfer"), 100 * fitError);
}

std::string Hardware::deviceText() const
{
    const auto source = [](bool isMeasured) { return isMeasured ? "the large kernels' mean" : "a default"; };
    return fmt::format("{:.4g} TFLOP/s ({}) and {:.4g} GB/s of memory ({})", operationsPerSecond / 1e12,
                       source(isComputeMeasured), network.memoryBytesPerSecond / 1e9, source(isMemoryMeasured));
}

Hardware fitHardware(const World& world, const MultiRankReplay& multiRank, const CostTotals& costs, int ranks,
                     int ranksInNode)
{
    Hardware hardware{.network = {.ranks = ranks}};
    const double arithmetic = speedOf(costs.arithmetic, costs);
    hardware.isComputeMeasured = isWithin(arithmetic, 0.5e12, 20e15);
    hardware.operationsPerSecond = hardware.isComputeMeasured ? arithmetic : defaultOperationsPerSecond;
    const double memory = speedOf(costs.memory, costs);
    hardware.isMemoryMeasured = isWithin(memory, 100e9, 8e12);
    hardware.network.memoryBytesPerSecond = hardware.isMemoryMeasured ? memory : defaultMemoryBytesPerSecond;
    LinkFitter(world, multiRank, hardware).run();
    if (ranksInNode > 0)
        addSecondLevel(hardware, world.size, ranksInNode);

    if (costs.time > 0 && (!hardware.isComputeMeasured || !hardware.isMemoryMeasured)) {
        const char* which = hardware.isComputeMeasured  ? "memory speed is a default"
                            : hardware.isMemoryMeasured ? "peak-perf is a default"
                                                        : "speeds are defaults";
        hardware.defaults.push_back(
            fmt::format("The device's {}, since too few large kernels have recorded shapes.", which));
    }
    return hardware;
}

} // namespace tracemend
