#include "core/graph/Finishes.h"

namespace tracemend {
namespace {

constexpr auto ownDuration = [](NodeIndex, const Node& node, Nanos) { return node.duration; };

} // namespace

Finishes::Finishes(const Graph& graph)
    : m_ends(std::make_unique_for_overwrite<Nanos[]>(graph.indexLimit())), m_known(graph.pageCount())
{
}

void Finishes::noteLast(NodeIndex node, Nanos end)
{
    m_last = end > m_end || (end == m_end && node < m_last) ? node : m_last;
    m_end = std::max(m_end, end);
}

/// `durationOf(index, node, start)` is asked once for each node, after all of its inputs.
template <typename DurationOf>
void Finishes::runPage(const Graph& graph, Index page, DurationOf durationOf)
{
    const std::span<const Node> nodes = graph.nodesOfPage(page);
    const EdgePage& edges = graph.edgesOfPage(page);
    for (Index slot = 0; slot < nodes.size(); ++slot) {
        const NodeIndex index = Graph::firstOfPage(page) + slot;
        const Nanos start = startAfter(edges.to(slot));
        m_ends[index] = addTime(start, durationOf(index, nodes[slot], start));
    }
    m_known[page] = true;
}

void Finishes::need(const Graph& graph, Index page)
{
    if (m_known[page])
        return;
    for (const PageRun::Input& input : m_runs[page]->inputs)
        m_ends[input.node] = input.finish;
    runPage(graph, page, ownDuration);
}

PageRun::Input Finishes::inputFrom(const Graph& graph, NodeIndex node) const
{
    return {node, m_ends[node], graph.node(node).start, graph.node(node).duration};
}

bool Finishes::runsAlike(const Graph& graph, Index page, const PageRun& earlier) const
{
    // A page whose times are unknown was skipped, so they are what they were.
    return earlier.content == graph.contentOf(page) && std::ranges::all_of(earlier.inputs, [&](const auto& input) {
               return !m_known[input.node >> Graph::pageBits] || input == inputFrom(graph, input.node);
           });
}

std::vector<PageRun::Input> Finishes::gatherInputs(const Graph& graph, Index page)
{
    std::vector<NodeIndex> nodes;
    for (const Edge& edge : graph.edgesOfPage(page).all) {
        if (edge.from < Graph::firstOfPage(page) && (nodes.empty() || nodes.back() != edge.from))
            nodes.push_back(edge.from);
    }
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    std::vector<PageRun::Input> inputs;
    inputs.reserve(nodes.size());
    for (const NodeIndex node : nodes) {
        need(graph, node >> Graph::pageBits);
        inputs.push_back(inputFrom(graph, node));
    }
    return inputs;
}

/// Runs the displaced pages from `first` on together, in the order of the export.
void Finishes::runDisplaced(const Graph& graph, Index first)
{
    Index end = first;
    for (; end < graph.pageCount() && graph.displaced(end); ++end)
        m_known[end] = true;
    const Index endPosition = end < graph.pageCount() ? graph.nodesBefore(end) : graph.size();
    for (const NodeIndex index : graph.nodesAt(graph.nodesBefore(first), endPosition)) {
        const std::span<const Edge> edges = graph.edgesTo(index);
        for (const Edge& edge : edges)
            need(graph, edge.from >> Graph::pageBits);
        m_ends[index] = addTime(startAfter(edges), graph.node(index).duration);
    }
}

void Finishes::addRun(const Graph& graph, Index page, PageRun run)
{
    const std::span<const Nanos> ends(m_ends.get() + Graph::firstOfPage(page), graph.nodesOfPage(page).size());
    if (const auto latest = std::ranges::max_element(ends); latest != ends.end()) {
        run.last = Graph::firstOfPage(page) + static_cast<Index>(latest - ends.begin());
        run.end = *latest;
    }
    m_runs.push_back(std::make_shared<const PageRun>(std::move(run)));
}

template <typename DurationOf>
void Finishes::runPages(const Graph& graph, const PageRuns& earlier, DurationOf durationOf)
{
    for (Index page = 0; page < graph.pageCount(); ++page) {
        if (graph.displaced(page)) {
            if (!m_known[page])
                runDisplaced(graph, page);
            addRun(graph, page, {}); // with no content, so that no later page is taken for it
        } else if (page < earlier.size() && runsAlike(graph, page, *earlier[page])) {
            m_runs.push_back(earlier[page]);
        } else {
            PageRun run{.inputs = gatherInputs(graph, page)};
            runPage(graph, page, durationOf);
            run.content = graph.contentOf(page); // only now, since `durationOf` may edit it
            addRun(graph, page, std::move(run));
        }
        noteLast(m_runs.back()->last, m_runs.back()->end);
    }
}

Finishes Finishes::find(const Graph& graph, const PageRuns& earlier)
{
    Finishes finishes(graph);
    finishes.runPages(graph, earlier, ownDuration);
    return finishes;
}

Finishes Finishes::absorbShifts(Graph& graph, Nanos smallShift, const PageRuns& earlier, const Progress& progress)
{
    Finishes finishes(graph);
    finishes.runPages(graph, earlier, [&](NodeIndex index, const Node& node, Nanos start) {
        progress.check();
        if (node.role != NodeRole::Gap)
            return node.duration;
        const Nanos measured = node.duration + node.absorbed;
        const Nanos shift = start - (node.start - graph.begin);
        const Nanos duration = std::abs(shift) <= smallShift ? std::max<Nanos>(0, measured - shift) : measured;
        // Editing a shared page copies it; the one being read lives on in the graph that it was shared with.
        if (duration != node.duration) {
            Node& gap = graph.edit(index);
            gap.duration = duration;
            gap.absorbed = static_cast<std::int32_t>(measured - duration);
        }
        return duration;
    });
    return finishes;
}

} // namespace tracemend
