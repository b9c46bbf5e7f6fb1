#pragma once

#include "core/base/Types.h"
#include "core/import/read/EtMessages.h"

#include <map>
#include <unordered_map>
#include <vector>

namespace tracemend {

/// Takes the host nodes out of a stream of nodes in which dependencies come first, and keeps the order that they
/// gave the others: each stream's own, and every wait that went through the host.
class HostDropper {
public:
    /// Takes note of a node that is left out.
    void drop(const EtNode& node);
    /// Makes a node depend on the kept nodes that it followed. `stream` is nothing for one that is in none.
    void keep(EtNode& node, std::optional<std::int64_t> stream);

private:
    /// The latest kept nodes behind some node; none of them follows another directly.
    using Frontier = std::vector<std::uint64_t>;
    struct Kept {
        std::optional<std::int64_t> stream;
        Frontier follows;
    };

    Index frontierBehind(const EtNode& node);

    std::vector<std::uint64_t> m_ids; ///< Of every node so far, ascending,
    std::vector<Index> m_frontierOf;  ///< and what depending on it comes to. Most host nodes share their predecessor's.
    std::vector<Frontier> m_frontiers{{}};
    std::unordered_map<std::uint64_t, Kept> m_kept;
    std::map<std::int64_t, std::uint64_t> m_lastInStream;
};

} // namespace tracemend
