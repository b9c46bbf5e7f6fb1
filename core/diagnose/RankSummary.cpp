#include "core/diagnose/RankSummary.h"

#include "core/base/Text.h"
#include "core/diagnose/Diagnosis.h"
#include "core/replay/ReduceGraph.h"

namespace tracemend {
namespace {

std::vector<IterationSummary> summariseIterations(const Model& model)
{
    std::vector<IterationSummary> result;
    const Trim& trim = model.state.trim;
    for (Index at = 0; at < model.iterations->list.size(); ++at) {
        const Iteration& iteration = model.iterations->list[at];
        const bool kept = trim.times
                              ? iteration.begin < trim.times->second && iteration.end > trim.times->first
                              : !trim.iterations || (at >= trim.iterations->first && at <= trim.iterations->second);
        result.push_back({iteration, 0, 0, kept, {.measured = model.steps[at].length()}, model.steps[at]});
        result.back().iteration.hostOps = iteration.read ? iteration.hostOps : 0;
    }
    for (const Index at : model.scope.deviceIterations) {
        if (at != none && result[at].iteration.read)
            ++result[at].deviceOps;
    }
    return result;
}

void compareIterations(const Model& model, RankSummary& summary)
{
    std::vector<Nanos> lengths;
    for (const Step& step : model.steps)
        lengths.push_back(step.length());
    const StepComparison comparison = compareSteps(model.iterations->list, lengths);
    summary.typical = comparison.typical;
    for (std::size_t at = 0; at < lengths.size(); ++at)
        summary.iterations[at].unusual = comparison.unusual[at];
}

/// Takes over the problems that the user has not accepted.
void addProblems(RankSummary& summary, const Model& model, Problems problems)
{
    for (Problem& problem : problems) {
        if (isAccepted(problem, model.state.accepted)) {
            summary.caveats.accepted.insert(problem.kindName());
            continue;
        }
        for (const OpIndex op : problem.ops) {
            if (const Index at = model.iterationOf(op); at != none)
                ++summary.iterations[at].problemOps;
        }
        summary.problems.push_back(std::move(problem));
    }
    sortProblems(summary.problems);
}

void listCommunication(const Model& model, RankSummary& summary)
{
    const Graph& graph = model.graph;
    std::ranges::copy_if(model.state.comms, std::back_inserter(summary.comms),
                         [&](const Comm& comm) { return graph.nodeOf[comm.op] != none; });
    std::ranges::stable_sort(summary.comms, {},
                             [&](const Comm& comm) { return graph.positionOf(graph.nodeOf[comm.op]); });
    for (const Comm& comm : summary.comms) {
        summary.commOffsets.push_back(offsetOf(*model.trace, comm.op));

        if (const auto change = model.state.overridden.find(comm.op);
            change != model.state.overridden.end() && change->second.factor)
            summary.scaledComms.push_back(comm.op);
    }
    std::ranges::sort(summary.scaledComms);
    summary.transfers = model.transfers;
    summary.commPurposes = findPurposes(model, summary.comms);
    summary.kernels = listComputeKernels(model);
}

} // namespace

RankSummary diagnose(const Model& model)
{
    Diagnosis diagnosis(model, categorizeOps(model));
    checkFiles(diagnosis);
    checkLinks(diagnosis);
    checkGraph(diagnosis);
    checkCommunication(diagnosis);
    checkRepairs(diagnosis);
    const Trace& trace = *model.trace;
    RankSummary summary;
    summary.rank = trace.rank;
    summary.inputs = identitiesOf(trace);
    summary.hasHostFile = trace.hostFile.has_value();
    if (trace.excerpt)
        summary.iterationsRead = {trace.excerpt->first, trace.excerpt->last};
    summary.isEt = trace.graph.has_value();
    summary.notes = trace.notes;
    summary.emptyRank = trace.findings.emptyRank;
    summary.hostOps = diagnosis.hostOps;
    summary.linkedHostOps = diagnosis.linkedHostOps;
    summary.deviceOps = diagnosis.deviceOps;
    summary.linkedDeviceOps = diagnosis.linkedDeviceOps;

    summary.unmatchedRepairs = model.state.unmatched;
    summary.counts = countRank(model);
    summary.caveats = findCaveats(model);
    summary.annotation = model.iterations->annotation;
    summary.iterations = summariseIterations(model);
    compareIterations(model, summary);
    addProblems(summary, model, std::move(diagnosis.problems));
    summary.worldSize = trace.worldSize;
    summary.groups = trace.groups;
    listCommunication(model, summary);
    return summary;
}

RankSummary addReplay(RankSummary summary, const Model& model, const Replay& replay, const Progress& progress)
{
    summary.replayed = true;
    summary.timing = replay.whole;
    summary.stepReplay = replay.steps;
    summary.path = replay.path;
    summary.waits = replay.waits;
    summary.overridden = !model.state.overridden.empty();
    summary.reduced = reduceGraph(model, summary.comms, progress);
    summary.activity = findActivity(model);
    for (std::size_t at = 0; at < summary.iterations.size(); ++at)
        summary.iterations[at].timing = replay.iterations[at];
    if (!anyError(summary.problems)) {
        Diagnosis diagnosis(model, {});
        if (!summary.overridden)
            checkReplay(diagnosis, replay);
        checkUnexplainedWaits(diagnosis, replay);
        addProblems(summary, model, std::move(diagnosis.problems));
    }
    return summary;
}

} // namespace tracemend
