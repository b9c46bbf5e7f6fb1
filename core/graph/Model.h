#pragma once

#include "core/graph/BuildGraph.h"
#include "core/graph/Cycles.h"
#include "core/graph/Replay.h"

namespace tracemend {

/// Everything that follows from one rank's trace and its repairs, short of the problems. It never changes; a model
/// made after a repair shares the stages that the repair does not touch.
struct Model {
    std::shared_ptr<const Trace> trace;
    Repairs repairs;
    Repaired state;
    std::shared_ptr<const CallOrder> calls;
    std::shared_ptr<const Iterations> iterations;
    std::shared_ptr<const DeviceSchedule> schedule;
    std::shared_ptr<const Waits> waits;
    Scope scope;
    Graph graph; ///< What is exported.
    std::vector<Cycle> cycles;
    Replay replay;

    ReplayInput replayInput() const { return {state, graph, *iterations, scope}; }
    EarlierReplay asEarlierReplay() const { return {replayInput(), replay}; }
    bool isCritical(OpIndex op) const { return replay.isCritical(graph.nodeOf[op]); }
    Index iterationOf(OpIndex op) const
    {
        return op < trace->deviceBegin ? iterations->ofHostOp[op] : scope.deviceIterations[op - trace->deviceBegin];
    }
};

/// `repairs` are those of this rank. `earlier` is any model of the same trace, or null, and `untrimmed` its graph with
/// no trim, if that is at hand; both only make it quicker. Throws Failure if the trim does not fit the trace.
Model buildModel(std::shared_ptr<const Trace> trace, Repairs repairs, const Model* earlier, Progress& progress,
                 const Graph* untrimmed = nullptr);

/// The graph as it would be with no trim, to show what a trim leaves out.
Graph buildUntrimmedGraph(const Model& model, const Graph* earlier, Progress& progress);

/// Some ops, with all that they call and launch.
std::vector<OpIndex> withAllUnder(const Model& model, const std::vector<OpIndex>& ops);

/// Whether two models differ in nothing but their trims.
bool sameButForTrim(const Model& a, const Model& b);

} // namespace tracemend
