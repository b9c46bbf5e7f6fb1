#pragma once

#include "core/base/Types.h"

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tracemend {

/// Up to Barrier, the values are those of the ET's `comm_type`.
enum class CommType : std::uint8_t {
    AllReduce,
    Reduce,
    AllGather,
    Gather,
    Scatter,
    Broadcast,
    AllToAll,
    ReduceScatter,
    ReduceScatterBlock,
    Barrier,
    Send,
    Recv,
    Unknown,
};

/// The name of the group of all ranks.
inline constexpr std::string_view worldGroup = "0";
inline constexpr std::int64_t maxCommBytes = std::int64_t{1} << 56;

/// One collective, send or receive. A batched kernel carries several.
struct Comm {
    OpIndex op = none;
    CommType type = CommType::Unknown;
    std::int64_t bytes = -1; ///< This rank's input.
    std::string group;       ///< Empty if unknown.
    int peer = -1;           ///< A global rank.
    int tag = 0;
    std::string source; ///< Where the values come from, in words.
    bool typeFromName = false;
    bool edited = false;

    bool isPointToPoint() const { return type == CommType::Send || type == CommType::Recv; }
    /// Which of type, size, group and peer are unknown, in words; empty if none is.
    std::string unknowns() const;
    /// "all-reduce of 448 bytes"
    std::string summary() const;
    bool operator==(const Comm&) const = default;
};

/// Those of one op, from a list that is sorted by op.
std::span<const Comm> commsOf(const std::vector<Comm>& comms, OpIndex op);

/// The global ranks of each process group. An empty list means all ranks.
using Groups = std::map<std::string, std::vector<int>>;

/// "all-reduce"
const char* describe(CommType type);
/// The type that any of PyTorch's, NCCL's or our own spellings names.
CommType commTypeOf(std::string_view name);

} // namespace tracemend
