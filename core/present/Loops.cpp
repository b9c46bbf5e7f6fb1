#include "core/present/Loops.h"

#include "core/graph/Neighbours.h"

#include <unordered_map>
#include <unordered_set>

namespace tracemend {

std::vector<OpIndex> loopEnds(const Model& model, const Problem& problem)
{
    std::vector<OpIndex> ends;
    std::unordered_set<OpIndex> listed{none};
    const auto add = [&](const OpDependency& edge) {
        if (listed.insert(edge.to).second)
            ends.push_back(edge.to);
    };
    for (const Index at : problem.cycles) {
        const Cycle& cycle = model.cycles[at];
        if (!cycle.shortestLoop.empty())
            add(cycle.shortestLoop.back());
        std::ranges::for_each(cycle.cut, add);
    }
    return ends;
}

std::vector<OpDependency> loopThrough(const Graph& graph, const Cycle& cycle, OpIndex op, const Progress& progress)
{
    const auto cut = std::ranges::find(cycle.cut, op, &OpDependency::to);
    const bool isKnown = !cycle.shortestLoop.empty() && cycle.shortestLoop.back().to == op;
    if (isKnown || cut == cycle.cut.end() || cut->from == none)
        return cycle.shortestLoop;

    // A search backwards from the start of the cut edge, until it comes to its end.
    const std::unordered_set<OpIndex> members(cycle.members.begin(), cycle.members.end());
    std::unordered_map<OpIndex, OpDependency> wayOn{{cut->from, *cut}};
    for (std::vector<NodeIndex> frontier{graph.nodeOf[cut->from]}; !frontier.empty() && !wayOn.contains(op);) {
        progress.check();
        const std::vector<NodeEdge> edges = edgesInto(graph, frontier, true);
        frontier.clear();
        for (const NodeEdge& edge : edges) {
            const OpDependency step{graph.node(edge.from).op, graph.node(edge.to).op, edge.kind, edge.origin};
            if (members.contains(step.from) && wayOn.contains(step.to) && wayOn.try_emplace(step.from, step).second)
                frontier.push_back(edge.from);
        }
    }
    if (!wayOn.contains(op))
        return cycle.shortestLoop;
    std::vector<OpDependency> loop{wayOn.at(op)};
    while (loop.back().to != op)
        loop.push_back(wayOn.at(loop.back().to));
    return loop;
}

} // namespace tracemend
