#include "core/target/Simulation.h"

#include "core/base/Format.h"
#include "core/base/Text.h"
#include "core/replay/Scheduler.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

constexpr Resources simulatorResources{true, true, true};

std::string findCause(const TaskGraph& tasks, const Progress& progress)
{
    const Nanos host = schedule(tasks, {false, true, true}, progress).length();
    const Nanos compute = schedule(tasks, {true, false, true}, progress).length();
    const Nanos communication = schedule(tasks, {true, true, false}, progress).length();
    if (communication <= std::min(host, compute))
        return "Collectives and sends ran side by side, and the simulator runs one at a time.";
    if (compute <= host)
        return "Kernels ran side by side in several streams, and the simulator has one compute unit.";
    return "Threads ran side by side, and the simulator has one CPU unit. Exporting the device's nodes alone avoids "
           "that.";
}

} // namespace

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

Simulation::RankResult Simulation::add(const ExportGraph& graph, const Progress& progress)
{
    const TaskGraph tasks = tasksOf(graph);
    RankResult result{schedule(tasks, simulatorResources, progress).length()};
    if (graph.isCopy())
        return result;
    const auto rank = static_cast<Index>(m_world.find(graph.rank) - m_world.ranks.data());
    const Index first = m_tasks.append(tasks, rank);
    for (Index position = 0; position < graph.size(); ++position) {
        if (const Index change = graph.nodes[position].change; change != none && graph.changes[change].comm != none)
            m_commTasks[rank].push_back(first + position);
    }

    constexpr Nanos toleratedShare = 20;
    const Nanos replayed = schedule(tasks, {}, progress).length();
    if (result.replayOnly - replayed <= replayed / toleratedShare)
        return result;
    const double error = static_cast<double>(result.replayOnly - replayed) / static_cast<double>(replayed);
    Problem problem(ProblemKind::SimulatorMismatch, 1,
                    fmt::format("ASTRA-sim will replay {} as {} ({:+.0f}%)", durationText(replayed),
                                durationText(result.replayOnly), 100 * error),
                    findCause(tasks, progress));
    problem.rank = graph.rank;
    problem.suggestion = {
        "compare simulated runs with each other, and not with the measured time", {makeAcceptance(problem)}, false};
    if (!isAccepted(problem, graph.model->state.accepted))
        result.problems.push_back(problem);
    return result;
}

std::vector<MatchedCollective::Participant> Simulation::findDeadlock(const AstraPlan& plan, const Progress& progress)
{
    std::map<Index, MatchedCollective::Participant> commOfTask;
    for (const MatchedCollective& collective : matchCollectives(m_world)) {
        std::vector<TaskGraph::Participant> participants;
        for (const MatchedCollective::Participant each : collective.participants) {
            const World::Rank& rank = m_world.ranks[each.rank];
            const std::optional<Comm>& comm = plan.byRank.at(rank.rank)[each.comm].comm;
            if (m_commTasks[each.rank].empty() || !comm)
                continue;
            const Index task = m_commTasks[each.rank][each.comm];
            commOfTask[task] = each;
            // The simulator replays a broadcast without the other ranks.
            const bool waits = comm->type != CommType::Send && comm->type != CommType::Broadcast;
            participants.push_back({task, waits ? TaskGraph::Awaits::AllArrived : TaskGraph::Awaits::Nothing});
        }
        m_tasks.match(std::move(participants));
    }
    std::vector<MatchedCollective::Participant> loop;
    for (const Index task : schedule(m_tasks, simulatorResources, progress).deadlock) {
        if (commOfTask.contains(task))
            loop.push_back(commOfTask[task]);
    }
    return loop;
}

} // namespace tracemend
