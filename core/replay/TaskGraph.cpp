#include "core/replay/TaskGraph.h"

#include "core/base/Assert.h"

namespace tracemend {

Index TaskGraph::add(const Task& task)
{
    m_tasks.push_back(task);
    m_firstInput.push_back(static_cast<Index>(m_inputs.size()));
    return size() - 1;
}

void TaskGraph::match(std::vector<Participant> participants, Algorithm algorithm)
{
    for (const Participant& participant : participants) {
        TRACEMEND_ASSERT(m_tasks[participant.task].match == none);
        m_tasks[participant.task].match = static_cast<Index>(m_matches.size());
        m_tasks[participant.task].awaits = participant.awaits;
    }
    m_matches.emplace_back(std::move(participants), std::move(algorithm));
}

Index TaskGraph::append(const TaskGraph& other, Index rank)
{
    TRACEMEND_ASSERT(other.m_matches.empty());
    const Index first = size();
    for (Index at = 0; at < other.size(); ++at) {
        for (const Input& input : other.inputs(at))
            addInput(first + input.from, input.delay);
        add({.duration = other.task(at).duration, .rank = rank, .unit = other.task(at).unit});
    }
    return first;
}

} // namespace tracemend
