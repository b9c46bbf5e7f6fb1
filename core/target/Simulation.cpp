#include "core/target/Simulation.h"

namespace tracemend {

Unit unitOf(const ExportNode& node)
{
    if (node.onHost)
        return Unit::Host;
    if (node.type == EtNodeType::Compute)
        return Unit::Compute;
    return node.type == EtNodeType::Recv ? Unit::Unlimited : Unit::Communication;
}

TaskGraph tasksOf(const ExportGraph& graph)
{
    TaskGraph tasks;
    for (Index position = 0; position < graph.size(); ++position) {
        for (const ExportInput input : graph.inputsOf(position))
            tasks.addInput(input.from);
        // In the simulator a node with no duration takes a nanosecond.
        const ExportNode& node = graph.nodes[position];
        tasks.add({.duration = std::max<Nanos>(node.micros() * microsecond, 1), .unit = unitOf(node)});
    }
    return tasks;
}

Nanos Simulation::add(const ExportGraph& graph, const Progress& progress)
{
    TaskGraph tasks = tasksOf(graph);
    const Nanos length = schedule(tasks, Variant().resources, progress).length();
    if (graph.isCopy())
        return length;
    auto& [ownTasks, commTasks] = m_ranks[m_world.positionOf(graph.rank)];
    ownTasks = std::move(tasks);
    for (Index position = 0; position < graph.size(); ++position) {
        if (const Index change = graph.nodes[position].change; change != none && graph.changes[change].comm != none)
            commTasks.push_back(position);
    }
    return length;
}

void Simulation::join()
{
    for (auto& [tasks, commTasks] : std::exchange(m_ranks, {})) {
        const Index first = m_tasks.append(std::exchange(tasks, {}), static_cast<Index>(m_commTasks.size()));
        for (Index& task : commTasks)
            task += first;
        m_commTasks.push_back(std::move(commTasks));
    }
}

void Simulation::addTransfer(const MeasuredCollective& measured, std::size_t repetition, const Variant& variant,
                             TaskGraph& tasks) const
{
    using Awaits = TaskGraph::Awaits;
    const std::vector<MatchedCollective::Participant>& all = measured.collective.participants;
    const World::Rank& first = m_world.ranks[all[0].rank];
    const std::optional<Comm>& comm = m_plan.commsOf(first.rank, first.source->rank)->at(all[0].comm).comm;
    // The simulator replays a broadcast without the other ranks.
    if (!comm || comm->type == CommType::Broadcast)
        return;

    std::vector<int> members;
    std::vector<TaskGraph::Participant> participants;
    for (const MatchedCollective::Participant each : all) {
        members.push_back(m_world.ranks[each.rank].rank);
        if (const std::vector<Index>& own = m_commTasks[each.rank]; !own.empty())
            participants.push_back(
                {own[repetition * m_world.ranks[each.rank].source->comms.size() + each.comm], Awaits::AllArrived});
    }
    const Network& network = m_plan.hardware.network;
    const std::span<const int> simulated = m_plan.resizedTo > 0 ? m_plan.ranks : members;
    const Nanos time =
        variant.hasMeasuredTransfers ? measured.transfer : network.timeOf(comm->type, comm->bytes, simulated);
    for (const TaskGraph::Participant& participant : participants)
        tasks.setDuration(participant.task, scaled(time, variant.deviceFactor));

    if (comm->type == CommType::Send && participants.size() == 2) {
        participants[0].awaits = Awaits::Nothing;
        participants[1].awaits = Awaits::FirstEnded;
        tasks.setDuration(participants[1].task, 0);
    }
    constexpr std::size_t mostFollowedStepByStep = 64;
    const bool goesStepByStep = comm->type != CommType::Send && participants.size() == simulated.size() &&
                                participants.size() <= mostFollowedStepByStep && network.ranksInNode == 0 &&
                                !variant.hasMeasuredTransfers && variant.deviceFactor == 1;
    const auto algorithm = [&network, &comm](std::vector<Nanos> arrivals) {
        return network.endsOf(comm->type, comm->bytes, std::move(arrivals));
    };
    tasks.match(std::move(participants), goesStepByStep ? TaskGraph::Algorithm(algorithm) : nullptr);
}

Simulation::Result Simulation::run(const Variant& variant, const Progress& progress) const
{
    TaskGraph tasks = m_tasks;
    for (Index task = 0; task < tasks.size(); ++task)
        tasks.setDuration(task,
                          scaled(tasks.duration(task),
                                 tasks.task(task).unit == Unit::Host ? variant.hostFactor : variant.deviceFactor));
    for (int repetition = 0; repetition < m_plan.repetitions; ++repetition) {
        for (const MeasuredCollective& measured : m_multiRank.collectives)
            addTransfer(measured, static_cast<std::size_t>(repetition), variant, tasks);
    }

    const Schedule times = schedule(tasks, variant.resources, progress);
    Result result{times.length()};
    for (const Index task : times.deadlock) {
        const Index rank = tasks.task(task).rank;
        const std::vector<Index>& own = m_commTasks[rank];
        if (const auto found = std::ranges::lower_bound(own, task); found != own.end() && *found == task)
            result.deadlock.push_back(
                {rank, static_cast<Index>((found - own.begin()) % std::ssize(m_world.ranks[rank].source->comms))});
    }
    return result;
}

} // namespace tracemend
