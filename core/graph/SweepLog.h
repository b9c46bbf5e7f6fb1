#pragma once

#include "core/graph/Finishes.h"
#include "core/graph/SweepInput.h"
#include "core/graph/SweepState.h"

namespace tracemend {

/// A sweep as it stood when a page began.
struct Checkpoint {
    std::vector<Index> cursors; ///< One for each sequence.
    SweepState state;
};

/// What a graph remembers of the sweep that made it.
struct SweepLog {
    SweepInput input;
    std::vector<std::shared_ptr<const Checkpoint>> checkpoints; ///< By page; null where there is none.
    std::vector<Dependency> lateEdges; ///< Edges from ops that had no node yet when the edge was due.
    std::optional<Graph> unedited;     ///< The graph before its edges were edited, if they were.
    PageRuns runs;                     ///< Of that graph.
    bool joined = false;               ///< Whether its last pages are those of an earlier sweep.
};

/// Spares a sweep the work of an earlier one: it starts at the last checkpoint before any change, and stops at the
/// first one after all changes at which it is in the same state.
class Resumption {
public:
    /// `earlier` must have a log with the same frame.
    Resumption(const Graph& earlier, Graph& graph, SweepLog& log);

    /// Takes over the pages before the changes, and returns where to go on; null if that is the beginning.
    const Checkpoint* rewind();
    /// How much input the earlier sweep had left when it began a page, if it made a checkpoint there.
    std::optional<std::size_t> inputLeftAt(Index page) const;
    /// Takes over all pages after the graph's last, if they are what the sweep would make from `here`.
    bool join(Checkpoint here);

private:
    bool pastChanges(const Checkpoint& then, const Checkpoint& here) const;
    bool pairGaps(SweepState then, SweepState& here);
    NodeIndex moved(NodeIndex node) const;
    Checkpoint translated(Checkpoint checkpoint) const;
    std::optional<std::vector<Index>> findPagesToTranslate() const;
    void takeRest(const Checkpoint& then, const std::vector<Index>& pagesToTranslate);

    const SweepLog& m_oldLog;
    const Graph& m_old;
    Graph& m_graph;
    SweepLog& m_log;
    std::vector<Change> m_changes;
    NodeIndex m_begin = 0; ///< The nodes from here
    NodeIndex m_end = 0;   ///< to here are made anew.
    std::map<NodeIndex, NodeIndex> m_gaps;
    bool m_hopeless = false;
};

} // namespace tracemend
