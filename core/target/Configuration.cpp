#include "core/target/Configuration.h"

#include "core/base/FileReport.h"
#include "core/base/Format.h"
#include "core/base/Json.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <regex>

namespace tracemend {
namespace {

constexpr std::string_view checksumLabel = "Tracemend replaces this file until it is edited. Checksum ";
constexpr std::size_t checksumDigits = 16;

/// Fills in the digits that follow the label. A text with no label comes back empty.
std::string withChecksum(std::string text)
{
    const std::size_t label = text.find(checksumLabel);
    if (label == std::string::npos)
        return {};
    const std::size_t digits = label + checksumLabel.size();
    text.erase(digits, checksumDigits);
    Fingerprint sum;
    sum.add(text.data(), text.size());
    return text.insert(digits, fmt::format("{:016x}", sum.crc64));
}

constexpr std::string_view systemText = R"({{
  "note": "{0}",
  "replay-only": 0,
  "roofline-enabled": 0,
  "peak-perf": {1:.9g},
  "local-mem-bw": {2:.9g},
  "scheduling-policy": "FIFO",
  "endpoint-delay": 1,
  "active-chunks-per-dimension": 1,
  "preferred-dataset-splits": 1,
  "all-reduce-implementation": [{3}],
  "all-gather-implementation": [{3}],
  "reduce-scatter-implementation": [{3}],
  "all-to-all-implementation": [{4}],
  "collective-optimization": "localBWAware"
}}
)";

constexpr std::string_view networkText = R"(# {}
topology: [ {} ]
npus_count: [ {} ]
bandwidth: [ {:.6g} ]  # GB/s, of 2^30 bytes
latency: [ {:.1f} ]  # ns
)";

constexpr std::string_view noMemoryText = R"({{
  "note": "{}",
  "memory-type": "NO_MEMORY_EXPANSION"
}}
)";

constexpr std::string_view memoryText = R"({{
  "note": "{}",
  "memory-type": "PER_NPU_MEMORY_EXPANSION",
  "remote-mem-latency": 1000,
  "remote-mem-bw": 50
}}
)";

} // namespace

std::vector<Configuration> configurationsOf(const Hardware& hardware, bool hasMemoryNodes)
{
    const std::string note = std::string(checksumLabel) + std::string(checksumDigits, '0');
    const Network& network = hardware.network;
    std::vector<int> counts{network.ranks};
    std::vector<double> bandwidths{network.link.bytesPerSecond / 0x1p30};
    std::vector<double> latencies{network.link.latency};
    if (network.ranksInNode > 0) {
        counts = {network.ranksInNode, network.ranks / network.ranksInNode};
        bandwidths.push_back(network.betweenNodes.bytesPerSecond / 0x1p30);
        latencies.push_back(network.betweenNodes.latency);
    }
    const auto onEachLevel = [&](std::string_view entry) {
        return fmt::format("{}", fmt::join(std::vector(counts.size(), entry), ", "));
    };
    return {{".system.json", "--system-configuration",
             withChecksum(fmt::format(systemText, note, hardware.operationsPerSecond / 1e12,
                                      network.memoryBytesPerSecond / 1e9, onEachLevel("\"ring\""),
                                      onEachLevel("\"direct1\"")))},
            {".network.yml", "--network-configuration",
             withChecksum(fmt::format(networkText, note, onEachLevel("FullyConnected"), fmt::join(counts, ", "),
                                      fmt::join(bandwidths, ", "), fmt::join(latencies, ", ")))},
            {".memory.json", "--remote-memory-configuration",
             withChecksum(hasMemoryNodes ? fmt::format(memoryText, note) : fmt::format(noMemoryText, note))}};
}

std::optional<std::string> readIfEdited(const Path& path)
{
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error))
        return std::nullopt;
    constexpr std::size_t longerThanAny = 65'536;
    std::string text = Source(path).read(0, longerThanAny);
    return !text.empty() && withChecksum(text) != text ? std::optional(std::move(text)) : std::nullopt;
}

std::string findMisfit(const std::string& system, const std::string& network, int ranks)
{
    std::smatch counts;
    const std::string settings = std::regex_replace(network, std::regex("#.*"), "");
    if (!std::regex_search(settings, counts, std::regex(R"(npus_count\s*:\s*(\[[\d\s,]{1,200}\]))")))
        return "";
    const Json levels = parseJson(counts.str(1));
    double product = 1;
    for (const Json& count : levels)
        product *= count.get<double>();
    if (product != ranks)
        return fmt::format(
            "The network has {} NPUs, and the export {} ranks. The simulator would run only some of them, or none.",
            product, ranks);
    const Json algorithms = parseJson(system);
    for (const auto& [key, list] : algorithms.items()) {
        if (key.ends_with("-implementation") && list.is_array() && list.size() != levels.size())
            return fmt::format("The network has {}, and {} has {}. The simulator would ignore a level.",
                               counted(levels.size(), "level"), shortened(key), counted(list.size(), "algorithm"));
    }
    return "";
}

} // namespace tracemend
