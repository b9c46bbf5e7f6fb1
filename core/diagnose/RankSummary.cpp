#include "core/diagnose/RankSummary.h"

#include "core/diagnose/Diagnosis.h"

namespace tracemend {
namespace {

std::vector<IterationSummary> summariseIterations(const Model& model, const Problems& problems)
{
    std::vector<IterationSummary> result;
    const Trim& trim = model.state.trim;
    for (Index at = 0; at < model.iterations->list.size(); ++at) {
        const Iteration& iteration = model.iterations->list[at];
        const bool kept = trim.times
                              ? iteration.begin < trim.times->second && iteration.end > trim.times->first
                              : !trim.iterations || (at >= trim.iterations->first && at <= trim.iterations->second);
        result.push_back({iteration, 0, 0, kept, model.replay.iterations[at]});
    }
    for (const Index at : model.scope.deviceIterations) {
        if (at != none)
            ++result[at].deviceOps;
    }
    for (const Problem& problem : problems) {
        for (const OpIndex op : problem.ops) {
            if (const Index at = model.iterationOf(op); at != none)
                ++result[at].problemOps;
        }
    }
    return result;
}

void listCommunication(const Model& model, RankSummary& summary)
{
    const Graph& graph = model.graph;
    std::ranges::copy_if(model.state.comms, std::back_inserter(summary.comms),
                         [&](const Comm& comm) { return graph.nodeOf[comm.op] != none; });
    std::ranges::stable_sort(summary.comms, {},
                             [&](const Comm& comm) { return graph.positionOf(graph.nodeOf[comm.op]); });
    for (const Comm& comm : summary.comms)
        summary.commPlaces.push_back(placeOf(*model.trace, comm.op));
}

} // namespace

RankSummary diagnose(const Model& model, const Census& census)
{
    Diagnosis diagnosis(model, census);
    checkFiles(diagnosis);
    checkLinks(diagnosis);
    checkGraph(diagnosis);
    checkRepairs(diagnosis);
    std::erase_if(diagnosis.problems, [&](const Problem& problem) {
        return problem.severity == Severity::Warning && model.state.accepted.contains(std::string(problem.kindName()));
    });
    sortProblems(diagnosis.problems);

    const Trace& trace = *model.trace;
    RankSummary summary;
    summary.rank = trace.rank;
    summary.kind = trace.kind;
    summary.inputs = identitiesOf(trace);
    summary.notes = trace.notes;
    summary.hostOps = diagnosis.hostOps;
    summary.linkedHostOps = diagnosis.linkedHostOps;
    summary.deviceOps = diagnosis.deviceOps;
    summary.linkedDeviceOps = diagnosis.linkedDeviceOps;
    summary.problems = std::move(diagnosis.problems);
    summary.books = model.scope.books;
    summary.nodes = model.graph.size();
    summary.annotation = model.iterations->annotation;
    summary.iterations = summariseIterations(model, summary.problems);
    summary.timing = model.replay.whole;
    summary.path = model.replay.path;
    summary.worldSize = trace.worldSize;
    summary.groups = trace.groups;
    listCommunication(model, summary);
    return summary;
}

} // namespace tracemend
