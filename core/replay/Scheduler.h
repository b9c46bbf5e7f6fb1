#pragma once

#include "core/base/Progress.h"
#include "core/graph/Graph.h"
#include "core/replay/TaskGraph.h"

#include <functional>
#include <unordered_map>

namespace tracemend {

/// Which of a rank's units run one task at a time. Of the tasks that are ready for such a unit, the first runs.
struct Resources {
    bool oneHost = false;
    bool oneCompute = false;
    bool oneCommunication = false;
};

/// When each task ends, in a run from time 0.
struct Schedule {
    std::vector<Nanos> ends;                   ///< noTime for a task that a deadlock keeps from ending.
    std::unordered_map<Index, Nanos> arrivals; ///< When each matched task had its inputs and its unit.
    Index last = none;                         ///< The task that ends last.
    std::vector<Index> deadlock;               ///< Tasks that each wait for the next, and the last for the first.

    Nanos length() const { return last == none ? 0 : ends[last]; }
};

/// Runs the tasks. O(n log n).
Schedule schedule(const TaskGraph& tasks, Resources resources, const Progress& progress);

using NodeDurations = std::function<Nanos(NodeIndex)>;

/// Runs a rank's graph by itself, with unlimited resources. Its nodes are the tasks, with their own durations unless
/// others are given. O(n).
Schedule schedule(const Graph& graph, const Progress& progress, const NodeDurations& durations = {});

/// One task on the longest chain.
struct CriticalStep {
    Index task = none;
    Index heldBy = none; ///< The participant that it waited for, or else itself. The chain goes on with its inputs.
    Nanos delay = 0;     ///< Of the input that it goes on with.
};
using CriticalVisitor = std::function<void(const CriticalStep&)>;

/// Each visits the chain that ends with the last task, from its end back. The run must have had unlimited resources.
void walkCriticalPath(const TaskGraph& tasks, const Schedule& run, const CriticalVisitor& visit);
void walkCriticalPath(const Graph& graph, const Schedule& run, const CriticalVisitor& visit);

/// The input of a node that ends last, or `none`.
NodeIndex lastInputOf(const Graph& graph, const Schedule& run, NodeIndex node);

} // namespace tracemend
