#include "core/target/HostDropper.h"

#include "chakra_et.pb.h"

namespace tracemend {

Index HostDropper::frontierBehind(const EtNode& node)
{
    std::vector<Index> sources;
    for (const auto* list : {&node.ctrl_deps(), &node.data_deps()}) {
        for (const std::uint64_t id : *list) {
            const auto found = std::ranges::lower_bound(m_ids, id);
            const Index source =
                found == m_ids.end() ? 0 : m_frontierOf[static_cast<std::size_t>(found - m_ids.begin())];
            if (source != 0 && (sources.empty() || sources.back() != source))
                sources.push_back(source);
        }
    }
    if (sources.size() < 2)
        return sources.empty() ? 0 : sources[0];

    Frontier all;
    for (const Index source : sources)
        all.insert(all.end(), m_frontiers[source].begin(), m_frontiers[source].end());
    std::ranges::sort(all, std::greater());
    all.erase(std::unique(all.begin(), all.end()), all.end());
    Frontier merged;
    for (const std::uint64_t id : all) {
        const auto implies = [&](std::uint64_t later) {
            const Kept& kept = m_kept.at(later);
            return (kept.stream && kept.stream == m_kept.at(id).stream) || std::ranges::count(kept.follows, id) > 0;
        };
        if (std::ranges::none_of(merged, implies))
            merged.push_back(id);
    }
    for (const Index source : sources) {
        if (m_frontiers[source] == merged)
            return source;
    }
    m_frontiers.push_back(std::move(merged));
    return static_cast<Index>(m_frontiers.size() - 1);
}

void HostDropper::drop(const EtNode& node)
{
    m_frontierOf.push_back(frontierBehind(node));
    m_ids.push_back(node.id());
}

void HostDropper::keep(EtNode& node, std::optional<std::int64_t> stream)
{
    Frontier follows = m_frontiers[frontierBehind(node)];
    if (stream) {
        const auto [last, first] = m_lastInStream.try_emplace(*stream, node.id());
        if (!first && std::ranges::count(follows, last->second) == 0)
            follows.push_back(last->second);
        last->second = node.id();
    }
    node.clear_ctrl_deps();
    node.mutable_data_deps()->Assign(follows.rbegin(), follows.rend());
    m_kept[node.id()] = {stream, std::move(follows)};
    m_frontiers.push_back({node.id()});
    m_frontierOf.push_back(static_cast<Index>(m_frontiers.size() - 1));
    m_ids.push_back(node.id());
}

} // namespace tracemend
