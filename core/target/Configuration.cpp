#include "core/target/Configuration.h"

#include "core/base/FileReport.h"

#include <fmt/format.h>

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
  "note": "{}",
  "replay-only": 0,
  "roofline-enabled": 0,
  "peak-perf": {:.6g},
  "local-mem-bw": {:.6g},
  "scheduling-policy": "FIFO",
  "endpoint-delay": 1,
  "active-chunks-per-dimension": 1,
  "preferred-dataset-splits": 1,
  "all-reduce-implementation": ["ring"],
  "all-gather-implementation": ["ring"],
  "reduce-scatter-implementation": ["ring"],
  "all-to-all-implementation": ["direct"],
  "collective-optimization": "localBWAware"
}}
)";

constexpr std::string_view networkText = R"(# {}
topology: [ FullyConnected ]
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
    return {{".system.json", "--system-configuration",
             withChecksum(fmt::format(systemText, note, hardware.operationsPerSecond / 1e12,
                                      hardware.memoryBytesPerSecond / 1e9))},
            {".network.yml", "--network-configuration",
             withChecksum(fmt::format(networkText, note, hardware.ranks, hardware.linkBytesPerSecond / 0x1p30,
                                      hardware.latency))},
            {".memory.json", "--remote-memory-configuration",
             withChecksum(hasMemoryNodes ? fmt::format(memoryText, note) : fmt::format(noMemoryText, note))}};
}

bool isUsersOwn(const Path& path)
{
    std::error_code error;
    if (!std::filesystem::is_regular_file(path, error))
        return false;
    constexpr std::size_t longerThanOurs = 4096;
    const std::string text = Source(path).read(0, longerThanOurs);
    return !text.empty() && withChecksum(text) != text;
}

} // namespace tracemend
