#pragma once

#include "core/base/Progress.h"
#include "core/graph/Graph.h"

namespace tracemend {

/// What is remembered of running one page: enough to tell that it would run alike, and to run it again by itself.
struct PageRun {
    /// A node of an earlier page that this one depends on.
    struct Input {
        NodeIndex node = none;
        Nanos finish = 0;
        Nanos measuredStart = noTime;
        Nanos duration = 0;

        bool operator==(const Input&) const = default;
    };

    Graph::PageContent content;
    std::vector<Input> inputs;
    NodeIndex last = none; ///< The node that ends last,
    Nanos end = -1;        ///< and when.
};

/// By page. Two lists share an entry only if that page and all its times are the same.
using PageRuns = std::vector<std::shared_ptr<const PageRun>>;

/// When each node ends if the graph runs from time 0 with unlimited resources. The graph must have no cycle.
///
/// Given the runs of an earlier graph, it skips the pages that would run alike. Their times are then unknown until
/// need() is called.
class Finishes {
public:
    static Finishes find(const Graph& graph, const PageRuns& earlier);

    /// Self time that joined an earlier node shifts what follows it a little, and waits would pass such shifts on. So
    /// this makes each gap end where it did, as long as the shift is small. A larger one is real, and stays in the
    /// replay. Returns what find() would afterwards. The graph must not be reordered, and `earlier` must come
    /// from this function too.
    static Finishes absorbShifts(Graph& graph, Nanos smallShift, const PageRuns& earlier, const Progress& progress);

    /// Makes known the times of a page's nodes, and the ends of their inputs.
    void need(const Graph& graph, Index page);
    Nanos endOf(NodeIndex node) const { return m_ends[node]; }
    /// The input that ends last, or `none`.
    NodeIndex causeAmong(std::span<const Edge> inputs) const;
    Nanos startAfter(std::span<const Edge> inputs) const;

    /// The node that ends last, and when.
    NodeIndex last() const { return m_last; }
    Nanos end() const { return std::max<Nanos>(m_end, 0); }
    const PageRuns& runs() const { return m_runs; }

private:
    explicit Finishes(const Graph& graph);

    PageRun::Input inputFrom(const Graph& graph, NodeIndex node) const;
    bool runsAlike(const Graph& graph, Index page, const PageRun& earlier) const;
    std::vector<PageRun::Input> gatherInputs(const Graph& graph, Index page);
    void runDisplaced(const Graph& graph, Index first);
    void addRun(const Graph& graph, Index page, PageRun run);
    void noteLast(NodeIndex node, Nanos end);
    template <typename DurationOf>
    void runPage(const Graph& graph, Index page, DurationOf durationOf);
    template <typename DurationOf>
    void runPages(const Graph& graph, const PageRuns& earlier, DurationOf durationOf);

    std::unique_ptr<Nanos[]> m_ends; ///< Never written for a skipped page, which so takes no memory.
    std::vector<bool> m_known;
    PageRuns m_runs;
    NodeIndex m_last = none;
    Nanos m_end = -1;
};

inline NodeIndex Finishes::causeAmong(std::span<const Edge> inputs) const
{
    NodeIndex cause = none;
    Nanos start = -1;
    for (const Edge& edge : inputs) {
        cause = m_ends[edge.from] > start ? edge.from : cause;
        start = std::max(start, m_ends[edge.from]);
    }
    return cause;
}

inline Nanos Finishes::startAfter(std::span<const Edge> inputs) const
{
    Nanos start = 0;
    for (const Edge& edge : inputs)
        start = std::max(start, m_ends[edge.from]);
    return start;
}

} // namespace tracemend
