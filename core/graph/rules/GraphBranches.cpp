#include "core/graph/rules/Rule.h"

#include <map>

namespace tracemend {
namespace {

/// The ops of one graph launch in one stream.
struct Branch {
    const Slot* first = nullptr;
    const Slot* last = nullptr;
};

/// The streams of a graph say nothing of where it was launched, but its first op runs there.
void joinBranches(Rule& rule, const std::vector<Branch>& branches)
{
    const Branch& trunk =
        *std::ranges::min_element(branches, {}, [](const Branch& branch) { return branch.first->start; });
    const TrackIndex stream = rule.streamOf(trunk.first);
    const Slot* before = rule.schedule.previous(trunk.first, stream);
    const Slot* after = trunk.last == &rule.schedule.byTrack[stream].back() ? nullptr : trunk.last + 1;
    for (const Branch& branch : branches) {
        const Slot* fork =
            rule.schedule.lastEnded(stream, branch.first->launched + 1, branch.first->start + thresholds::rounding);
        rule.addStreamWait(fork ? fork : before, branch.first, EdgeOrigin::Inferred);
        rule.addStreamWait(branch.last, after, EdgeOrigin::Program);
    }
}

} // namespace

// A graph's branch starts when an op of its trunk has ended, and what follows the graph follows all its branches. A
// join within the graph shows only in the timing.
//
//   stream  7  [gemm][gemm]       [next]
//   stream 21        \[branch]---/
void findGraphBranches(Rule& rule)
{
    if (rule.schedule.streams.size() < 2)
        return;
    std::map<CallIndex, std::vector<Branch>> graphs;
    for (const Slot* slot : rule.schedule.ofGraphs) {
        std::vector<Branch>& branches = graphs[rule.trace.launch(slot->op).call];
        if (branches.empty() || rule.streamOf(branches.back().last) != rule.streamOf(slot))
            branches.push_back({slot, slot});
        branches.back().last = slot;
    }
    for (const auto& graph : graphs) {
        if (graph.second.size() > 1)
            joinBranches(rule, graph.second);
    }
}

} // namespace tracemend
