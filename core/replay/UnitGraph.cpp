#include "core/replay/UnitGraph.h"

#include <array>
#include <numeric>
#include <queue>

namespace tracemend {
namespace {

template <typename Value>
using LowestFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

struct UnitQueue {
    LowestFirst<Index> ready;
    bool busy = false;
};

} // namespace

void UnitGraph::add(Unit unit, Nanos duration)
{
    m_units.push_back(unit);
    m_durations.push_back(duration);
    m_firstInput.push_back(static_cast<Index>(m_inputs.size()));
}

Nanos UnitGraph::run(const Progress& progress, Unit unlimited) const
{
    const auto size = static_cast<Index>(m_units.size());
    std::vector<Index> firstFollower(size + 1);
    for (const Index input : m_inputs)
        ++firstFollower[input];
    std::partial_sum(firstFollower.begin(), firstFollower.end(), firstFollower.begin());
    std::vector<Index> followers(m_inputs.size());
    std::vector<Index> missing(size);
    for (Index node = 0; node < size; ++node) {
        missing[node] = m_firstInput[node + 1] - m_firstInput[node];
        for (Index at = m_firstInput[node]; at < m_firstInput[node + 1]; ++at)
            followers[--firstFollower[m_inputs[at]]] = node;
    }

    std::array<UnitQueue, 4> queues;
    const auto queueOf = [&](Index node) -> UnitQueue& {
        return queues[static_cast<std::size_t>(m_units[node] == unlimited ? Unit::Unlimited : m_units[node])];
    };
    for (Index node = 0; node < size; ++node) {
        if (missing[node] == 0)
            queueOf(node).ready.push(node);
    }
    LowestFirst<std::pair<Nanos, Index>> running;
    for (Nanos now = 0;;) {
        progress.check();
        for (UnitQueue& queue : queues) {
            for (; !queue.busy && !queue.ready.empty(); queue.ready.pop()) {
                running.emplace(addTime(now, m_durations[queue.ready.top()]), queue.ready.top());
                queue.busy = &queue != &queues.back();
            }
        }
        if (running.empty())
            return now;
        const Index node = running.top().second;
        now = running.top().first;
        running.pop();
        queueOf(node).busy = false;
        for (Index at = firstFollower[node]; at < firstFollower[node + 1]; ++at) {
            if (--missing[followers[at]] == 0)
                queueOf(followers[at]).ready.push(followers[at]);
        }
    }
}

} // namespace tracemend
