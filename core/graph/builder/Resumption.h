#pragma once

#include "core/graph/builder/BuildLog.h"
#include "core/graph/builder/InputChanges.h"

#include <map>

namespace tracemend {

/// Spares a build the work of an earlier one: it starts at the last checkpoint before any change, and stops at the
/// first one after all changes at which it is in the same state.
class Resumption {
public:
    /// `earlier` must have the same frame.
    Resumption(const BuildLog& earlier, Graph& graph, BuildLog& log);

    /// Takes over the pages before the changes, and returns where to go on; null if that is the beginning.
    const Checkpoint* rewind();
    /// How much input the earlier build had left when it began a page, if it made a checkpoint there.
    std::optional<std::size_t> inputLeftAt(Index page) const;
    /// Takes over all pages after the graph's last, if they are what the build would make from `here`.
    bool join(Checkpoint here);

private:
    bool pastChanges(const Checkpoint& then, const Checkpoint& here) const;
    bool pairGaps(BuildState then, BuildState& here);
    NodeIndex moved(NodeIndex node) const;
    Checkpoint translated(Checkpoint checkpoint) const;
    std::optional<std::vector<Index>> findPagesToTranslate() const;
    void takeRest(const Checkpoint& then, const std::vector<Index>& pagesToTranslate);

    const BuildLog& m_oldLog;
    const Graph& m_old;
    Graph& m_graph;
    BuildLog& m_log;
    std::vector<Change> m_changes;
    /// The nodes from `m_begin` up to `m_end` are made anew.
    NodeIndex m_begin;
    NodeIndex m_end;
    std::map<NodeIndex, NodeIndex> m_gaps;
    bool m_gaveUp = false;
};

} // namespace tracemend
