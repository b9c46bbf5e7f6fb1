#include "core/trace/EdgePage.h"

#include <algorithm>

namespace tracemend {

void Edge::merge(const Edge& other)
{
    // The edge that is harder to cut is the one to show.
    if (other.control && !control) {
        kind = other.kind;
        origin = other.origin;
    }
    control = control || other.control;
    data = data || other.data;
}

EdgePageWriter::EdgePageWriter(std::size_t nodes, std::size_t edges)
{
    m_page.starts.reserve(nodes + 1);
    m_page.all.reserve(edges);
}

void EdgePageWriter::put(const Edge& edge)
{
    constexpr std::size_t few = 16;
    std::vector<Edge>& all = m_page.all;
    const std::size_t indexed = std::min(m_page.starts.back() + few, all.size());
    for (std::size_t at = m_page.starts.back(); at < indexed; ++at) {
        if (all[at].from == edge.from)
            return all[at].merge(edge);
    }
    if (indexed == m_page.starts.back() + few) {
        if (const auto [known, added] = m_others.try_emplace(edge.from, all.size()); !added)
            return all[known->second].merge(edge);
    }
    all.push_back(edge);
}

void EdgePageWriter::endNode()
{
    m_page.starts.push_back(static_cast<Index>(m_page.all.size()));
    m_others.clear();
}

EdgePage EdgePageWriter::take()
{
    m_page.all.shrink_to_fit();
    return std::move(m_page);
}

} // namespace tracemend
