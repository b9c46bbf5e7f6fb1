#include "core/trace/Comm.h"

#include "core/base/Assert.h"
#include "core/base/Format.h"
#include "core/base/Text.h"

#include <fmt/format.h>

namespace tracemend {

std::string Comm::unknowns() const
{
    std::string list;
    const auto add = [&list](bool unknown, const char* what) {
        if (unknown)
            (list += list.empty() ? "" : " or ") += what;
    };
    add(type == CommType::Unknown, "type");
    add(bytes < 0, "size");
    add(group.empty() && !isPointToPoint(), "group");
    add(isPointToPoint() && peer < 0, "peer");
    return list;
}

std::string Comm::summary() const
{
    std::string text = describe(type);
    if (bytes >= 0 && type != CommType::Barrier)
        text += " of " + counted(static_cast<std::uint64_t>(bytes), "byte");
    if (isPointToPoint() && peer >= 0)
        text += fmt::format(" {} rank {}", type == CommType::Send ? "to" : "from", peer);
    return text;
}

std::span<const Comm> commsOf(const std::vector<Comm>& comms, OpIndex op)
{
    return {std::ranges::lower_bound(comms, op, {}, &Comm::op), std::ranges::upper_bound(comms, op, {}, &Comm::op)};
}

const char* describe(CommType type)
{
    switch (type) {
    case CommType::AllReduce:
        return "all-reduce";
    case CommType::Reduce:
        return "reduce";
    case CommType::AllGather:
        return "all-gather";
    case CommType::Gather:
        return "gather";
    case CommType::Scatter:
        return "scatter";
    case CommType::Broadcast:
        return "broadcast";
    case CommType::AllToAll:
        return "all-to-all";
    case CommType::ReduceScatter:
        return "reduce-scatter";
    case CommType::ReduceScatterBlock:
        return "reduce-scatter-block";
    case CommType::Barrier:
        return "barrier";
    case CommType::Send:
        return "send";
    case CommType::Recv:
        return "recv";
    case CommType::Unknown:
        return "unknown";
    }
    TRACEMEND_UNREACHABLE();
}

CommType commTypeOf(std::string_view name)
{
    // Longer words come before the words that they contain.
    constexpr std::pair<std::string_view, CommType> words[] = {
        {"sendrecv", CommType::Unknown}, // NCCL's kernel for sends, receives and all-to-all alike
        {"allreduce", CommType::AllReduce},
        {"reducescatterblock", CommType::ReduceScatterBlock},
        {"reducescatter", CommType::ReduceScatter},
        {"allgather", CommType::AllGather},
        {"alltoall", CommType::AllToAll},
        {"broadcast", CommType::Broadcast},
        {"barrier", CommType::Barrier},
        {"gather", CommType::Gather},
        {"scatter", CommType::Scatter},
        {"reduce", CommType::Reduce},
        {"send", CommType::Send},
        {"recv", CommType::Recv},
    };
    std::string plain = lowerCase(name.substr(0, name.find('(')));
    std::erase_if(plain, [](char c) { return c == '_' || c == '-'; });
    for (const auto& [word, type] : words) {
        if (contains(plain, word))
            return type;
    }
    return CommType::Unknown;
}

} // namespace tracemend
