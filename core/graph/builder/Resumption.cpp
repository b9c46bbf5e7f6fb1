#include "core/graph/builder/Resumption.h"

#include <numeric>

namespace tracemend {

Resumption::Resumption(const BuildLog& earlier, Graph& graph, BuildLog& log)
    : m_oldLog(earlier), m_old(earlier.graph), m_graph(graph), m_log(log),
      m_changes(findChanges(m_oldLog.input, log.input))
{
}

const Checkpoint* Resumption::rewind()
{
    // A thread has looked at the item under its cursor already, to plan its next step.
    const auto isBefore = [this](const std::shared_ptr<const Checkpoint>& checkpoint) {
        return checkpoint && std::ranges::equal(checkpoint->cursors, m_changes, std::less(), {}, &Change::first);
    };
    const auto& checkpoints = m_oldLog.checkpoints;
    const auto found = std::find_if(checkpoints.rbegin(), checkpoints.rend(), isBefore);
    if (found == checkpoints.rend())
        return nullptr;
    m_log.checkpoints.assign(checkpoints.begin(), found.base());
    const auto page = static_cast<Index>(m_log.checkpoints.size() - 1);
    m_begin = Graph::firstOfPage(page);
    m_graph.sharePages(m_old, 0, page);
    m_graph.startPage();
    std::ranges::transform(m_old.nodeOf, m_graph.nodeOf.begin(),
                           [begin = m_begin](NodeIndex node) { return node < begin ? node : none; });
    std::ranges::copy_if(m_oldLog.lateEdges, std::back_inserter(m_log.lateEdges),
                         [this](const Dependency& edge) { return m_old.nodeOf[edge.to] < m_begin; });
    // Some nodes were not finished then.
    for (const ThreadState& thread : (*found)->state.threads) {
        for (const ThreadState::Open& open : thread.open)
            m_graph.setDuration(open.node, open.duration);
        for (const NodeIndex gap : thread.gapsSinceOp)
            m_graph.edit(gap).next = none;
    }
    return found->get();
}

std::optional<std::size_t> Resumption::inputLeftAt(Index page) const
{
    if (page >= m_oldLog.checkpoints.size() || !m_oldLog.checkpoints[page])
        return std::nullopt;
    const std::vector<Index>& cursors = m_oldLog.checkpoints[page]->cursors;
    return m_oldLog.input.length() - std::accumulate(cursors.begin(), cursors.end(), std::size_t{0});
}

bool Resumption::join(Checkpoint here)
{
    const Index page = m_graph.pageCount();
    if (m_gaveUp || page >= m_oldLog.checkpoints.size() || !m_oldLog.checkpoints[page])
        return false;
    const Checkpoint& then = *m_oldLog.checkpoints[page];
    m_end = Graph::firstOfPage(page);
    if (!pastChanges(then, here) || !pairGaps(then.state, here.state) || translated(then).state != here.state)
        return false;
    const auto pages = findPagesToTranslate();
    m_gaveUp = !pages; // looking again at every page would be quadratic
    if (pages)
        takeRest(then, *pages);
    return pages.has_value();
}

bool Resumption::pastChanges(const Checkpoint& then, const Checkpoint& here) const
{
    for (std::size_t at = 0; at < m_changes.size(); ++at) {
        const Change& change = m_changes[at];
        if (then.cursors[at] < change.oldEnd || here.cursors[at] != then.cursors[at] - change.oldEnd + change.newEnd)
            return false;
    }
    return true;
}

/// An op's node is found again by its op. A gap is only known by the place that it has in the state.
bool Resumption::pairGaps(BuildState then, BuildState& here)
{
    std::vector<NodeIndex> before;
    std::vector<NodeIndex> after;
    then.forEachNode([&](NodeIndex node) { before.push_back(node); });
    here.forEachNode([&](NodeIndex node) { after.push_back(node); });
    m_gaps.clear();
    for (std::size_t at = 0; at < std::min(before.size(), after.size()); ++at) {
        if (before[at] < m_begin || before[at] >= m_end || m_old.node(before[at]).role != NodeRole::Gap)
            continue;
        if (after[at] == none || after[at] < m_begin || m_graph.node(after[at]).role != NodeRole::Gap)
            return false;
        m_gaps.emplace(before[at], after[at]);
    }
    return before.size() == after.size();
}

/// The new index of a node of the earlier graph. For one that is gone: `none` - 1, which names no node.
NodeIndex Resumption::moved(NodeIndex node) const
{
    constexpr NodeIndex gone{none - 1};
    if (node < m_begin || node >= m_end || m_old.node(node).role == NodeRole::Backlog)
        return node;
    if (m_old.node(node).role == NodeRole::Gap)
        return m_gaps.contains(node) ? m_gaps.at(node) : gone;
    const OpIndex op = m_old.node(node).op; // the parts of an op lie just before it
    return m_graph.nodeOf[op] == none ? gone : m_graph.nodeOf[op] - (m_old.nodeOf[op] - node);
}

Checkpoint Resumption::translated(Checkpoint checkpoint) const
{
    for (std::size_t at = 0; at < m_changes.size(); ++at)
        checkpoint.cursors[at] += m_changes[at].newEnd - m_changes[at].oldEnd;
    checkpoint.state.forEachNode([this](NodeIndex& node) { node = moved(node); });
    return checkpoint;
}

/// The later pages with an edge from a node that has moved. Nothing if those nodes are gone or in another order now,
/// which a build would show in its edges.
std::optional<std::vector<Index>> Resumption::findPagesToTranslate() const
{
    std::vector<Index> pages;
    std::map<NodeIndex, NodeIndex> sources = m_gaps;
    for (Index page = m_graph.pageCount(); page < m_old.pageCount(); ++page) {
        bool anyMoved = false;
        for (const Edge& edge : m_old.edgesOfPage(page).all) {
            if (edge.from - m_begin < m_end - m_begin) {
                sources[edge.from] = moved(edge.from);
                anyMoved = anyMoved || sources[edge.from] != edge.from;
            }
        }
        if (anyMoved)
            pages.push_back(page);
    }
    NodeIndex least = m_begin;
    for (const auto& source : sources) {
        if (source.second < least || source.second >= m_end)
            return std::nullopt;
        least = source.second + 1;
    }
    return pages;
}

void Resumption::takeRest(const Checkpoint& then, const std::vector<Index>& pagesToTranslate)
{
    const Index first = m_graph.pageCount();
    m_graph.sharePages(m_old, first, m_old.pageCount());
    for (const Index page : pagesToTranslate) {
        EdgePage edges = m_old.edgesOfPage(page);
        for (Edge& edge : edges.all)
            edge.from = moved(edge.from);
        m_graph.setEdgesOfPage(page, std::move(edges));
    }
    // The nodes that are not finished here end as they did before.
    for (const ThreadState& thread : then.state.threads) {
        for (const ThreadState::Open& open : thread.open)
            m_graph.setDuration(moved(open.node), m_old.node(open.node).duration);
        for (const NodeIndex gap : thread.gapsSinceOp)
            m_graph.edit(moved(gap)).next = m_old.node(gap).next;
    }
    m_log.checkpoints.resize(first);
    for (std::size_t page = first; page < m_oldLog.checkpoints.size(); ++page) {
        const auto& checkpoint = m_oldLog.checkpoints[page];
        m_log.checkpoints.push_back(checkpoint ? std::make_shared<Checkpoint>(translated(*checkpoint)) : nullptr);
    }
    std::ranges::copy_if(m_oldLog.lateEdges, std::back_inserter(m_log.lateEdges),
                         [this](const Dependency& edge) { return m_old.nodeOf[edge.to] >= m_end; });
    std::ranges::transform(
        m_old.nodeOf, m_graph.nodeOf, m_graph.nodeOf.begin(),
        [end = m_end](NodeIndex before, NodeIndex after) { return before != none && before >= end ? before : after; });
}

} // namespace tracemend
