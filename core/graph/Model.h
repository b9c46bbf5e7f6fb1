#pragma once

#include "core/graph/Cycles.h"
#include "core/graph/Steps.h"
#include "core/graph/builder/GraphBuilder.h"

namespace tracemend {

/// The graph of one rank's trace under its repairs, with the stages that lead to it. It never changes; a model made
/// after a repair shares the stages whose input is the same.
struct Model {
    std::shared_ptr<const Trace> trace;
    Repairs repairs;
    TransferTimes transfers;
    Repaired state;
    std::optional<Repaired> withoutOverrides; ///< See recorded().
    std::vector<OpIndex> unfitOverrides;
    std::shared_ptr<const CallOrder> calls;
    std::shared_ptr<const Iterations> iterations;
    std::shared_ptr<const DeviceSchedule> schedule;
    std::shared_ptr<const Waits> waits;
    Scope scope;
    std::vector<Step> steps; ///< By iteration.
    Graph graph;             ///< What is exported.
    std::optional<Graph> graphWithoutOverrides;

    std::vector<Cycle> cycles;

    /// The state from whose times the edges and the gaps come: a changed duration is not in it.
    const Repaired& recorded() const { return withoutOverrides ? *withoutOverrides : state; }
    /// A node's duration before any repair changed it.
    Nanos recordedDuration(NodeIndex node) const;
    /// When a timed op was over. The event of a Gloo operator may go on after that.
    Nanos recordedEnd(OpIndex op) const { return waits ? waits->endOf(op, recorded().ops) : recorded().ops[op].end(); }

    /// False for an iteration, which may be `none`, that was not read or only as a margin.
    bool wasRead(Index iteration) const
    {
        return iteration == none ? !trace->excerpt || trace->excerpt->first == 0 : iterations->list[iteration].read;
    }

    Index iterationOf(OpIndex op) const
    {
        return op < trace->deviceBegin ? iterations->ofHostOp[op] : scope.deviceIterations[op - trace->deviceBegin];
    }
};

using ModelPtr = std::shared_ptr<const Model>;

/// `repairs` are those of this rank. `earlier` are any models of the same trace, which only make it quicker. Throws
/// Failure if the trim does not fit the trace.
Model buildModel(std::shared_ptr<const Trace> trace, Repairs repairs, const std::vector<const Model*>& earlier,
                 Progress& progress, TransferTimes transfers = {});

/// The operator whose self time a gap node on a thread is, so that the node continues it. `none` for any other node.
OpIndex operatorAround(const Model& model, const Node& node);

/// Whether a node is time that no op accounts for. Each also knows such a node in an ET that is read again.
bool isGap(const Model& model, const Node& node);
bool isBacklog(const Model& model, const Node& node);

/// Some ops, with all that they call and launch.
std::vector<OpIndex> withAllUnder(const Model& model, const std::vector<OpIndex>& ops);

} // namespace tracemend
