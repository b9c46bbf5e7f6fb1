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
    int peerInGroup = -1;    ///< The peer as the call counts it, which gives `peer` once the group is known.
    int tag = 0;
    OpIndex call = none;     ///< The operator that the program called, if the traces show one.
    std::string inputSplits; ///< Of an uneven all-to-all, as PyTorch writes them: "[52, 8, 4, 0]".
    std::string outputSplits;
    std::vector<std::string> candidateGroups; ///< Where the group is unknown: those that it could be.
    bool uneven = false;                      ///< An all-gather whose ranks give different amounts.
    bool blocksCaller = false;                ///< On Gloo: it was called with `async_op=False`.
    bool lostItsWork = false; ///< Nothing was seen to carry it out, so the operator that called it stands for it.
    std::string source;       ///< Where the values come from, in words.
    bool typeFromName = false;
    bool edited = false;

    bool isPointToPoint() const { return type == CommType::Send || type == CommType::Recv; }
    bool isComplete() const
    {
        return type != CommType::Unknown && bytes >= 0 && (isPointToPoint() ? peer >= 0 : !group.empty());
    }
    /// Which of type, size, group and peer are unknown, in words; empty if none is.
    std::string unknowns() const;
    /// "all-reduce of 448 bytes"
    std::string summary() const;
    bool operator==(const Comm&) const = default;
};

/// Why a recorded call, or a kernel of a communication library, is no communication of its own.
enum class CommOmission : std::uint8_t {
    PartOfAnother, ///< A further kernel or Gloo operator of a collective that is counted once.
    NoData,        ///< A kernel that only prepares or signals, or a call with an empty tensor.
    Captured,      ///< A call that went into a graph. The replays of that graph communicate.
    OneRank,       ///< A call in a group with no other member.
    NoWork,        ///< An operator of a library that launched nothing.
    Mistyped,      ///< A host operator that an earlier tool typed as a collective, beside its kernel.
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
