#include "core/graph/Graph.h"

namespace tracemend {

std::vector<NodeIndex> Graph::nodesAt(Index first, Index end) const
{
    if (reordered())
        return {m_order.begin() + first, m_order.begin() + end};
    std::vector<NodeIndex> nodes;
    nodes.reserve(end - first);
    auto page = static_cast<Index>(std::ranges::upper_bound(m_pages, first, {}, &Page::first) - m_pages.begin() - 1);
    for (Index position = first; position < end; ++position) {
        while (position - m_pages[page].first == m_pages[page].nodes->size())
            ++page;
        nodes.push_back(firstOfPage(page) + (position - m_pages[page].first));
    }
    return nodes;
}

/// Depth first from each node in turn, so that nodes keep their order wherever their dependencies allow.
void Graph::findOrder()
{
    constexpr Index unseen = none;
    constexpr Index open = none - 1;
    m_positions.assign(indexLimit(), unseen);
    m_order.reserve(size());
    const auto place = [this](NodeIndex index) {
        m_positions[index] = static_cast<Index>(m_order.size());
        m_order.push_back(index);
    };
    std::vector<std::pair<NodeIndex, Index>> stack;
    forEachNode([&](NodeIndex first, const Node&, std::span<const Edge> inputs) {
        if (m_positions[first] != unseen)
            return;
        if (std::ranges::all_of(inputs, [first](const Edge& edge) { return edge.from < first; }))
            return place(first);
        for (stack.emplace_back(first, 0); !stack.empty();) {
            const NodeIndex index = stack.back().first;
            const std::span<const Edge> edges = edgesTo(index);
            m_positions[index] = open;
            if (stack.back().second == edges.size()) {
                place(index);
                stack.pop_back();
                continue;
            }
            const NodeIndex from = edges[stack.back().second++].from;
            m_cyclic = m_cyclic || m_positions[from] == open;
            if (m_positions[from] == unseen)
                stack.emplace_back(from, 0);
        }
    });
}

void Graph::setEdgesOfPage(Index page, EdgePage edges)
{
    m_pages[page].edges = std::make_shared<EdgePage>(std::move(edges));
}

void Graph::startPage()
{
    if (pageCount() == none >> pageBits)
        throw Failure("the graph has more than 3 billion nodes, which is the limit");
    Page page{std::make_shared<std::vector<Node>>(), std::make_shared<EdgePage>(), m_pages.empty() ? 0 : size()};
    if (!m_pages.empty()) {
        // Pages are much alike, so the one before tells how much room this one needs.
        const EdgePage& before = *m_pages.back().edges;
        const auto withSlack = [](std::size_t count) { return count + count / 64; };
        page.nodes->reserve(withSlack(before.starts.size()));
        page.edges->starts.reserve(withSlack(before.starts.size()));
        page.edges->all.reserve(withSlack(before.all.size()) + before.all.size() / 8);
    }
    m_pages.push_back(std::move(page));
}

void Graph::setLastPage(Index page, std::shared_ptr<std::vector<Node>> nodes, std::shared_ptr<EdgePage> edges)
{
    m_pages.resize(page);
    m_pages.push_back({std::move(nodes), std::move(edges), m_pages.empty() ? 0 : size()});
}

} // namespace tracemend
