#pragma once

#include "core/graph/sweep/SweepChanges.h"
#include "core/graph/sweep/SweepLog.h"

#include <map>

namespace tracemend {

/// Spares a sweep the work of an earlier one: it starts at the last checkpoint before any change, and stops at the
/// first one after all changes at which it is in the same state.
class Resumption {
public:
    /// `earlier` must have the same frame.
    Resumption(const SweepLog& earlier, Graph& graph, SweepLog& log);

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
    /// The nodes from `m_begin` up to `m_end` are made anew.
    NodeIndex m_begin;
    NodeIndex m_end;
    std::map<NodeIndex, NodeIndex> m_gaps;
    bool m_gaveUp = false;
};

} // namespace tracemend
