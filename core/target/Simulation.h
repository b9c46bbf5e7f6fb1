#pragma once

#include "core/diagnose/Problem.h"
#include "core/replay/Matching.h"
#include "core/target/ExportGraph.h"

namespace tracemend {

/// The unit of ASTRA-sim that a node occupies. Threads and streams count for nothing there.
Unit unitOf(const ExportNode& node);

/// The nodes of one rank, with the durations that the simulator replays.
TaskGraph tasksOf(const ExportGraph& graph);

/// What ASTRA-sim will make of the exports of a world's recorded ranks.
class Simulation {
public:
    explicit Simulation(const World& world) : m_world(world), m_commTasks(world.ranks.size()) {}

    struct RankResult {
        Nanos replayOnly = 0; ///< When the replay-only mode will finish the rank.
        Problems problems;    ///< A `simulator-mismatch`, if there is one.
    };

    RankResult add(const ExportGraph& graph, const Progress& progress);

    /// Once all ranks have been added: transfers that each wait for the next, if the simulator will stall.
    std::vector<MatchedCollective::Participant> findDeadlock(const AstraPlan& plan, const Progress& progress);

private:
    const World& m_world;
    TaskGraph m_tasks;
    std::vector<std::vector<Index>> m_commTasks; ///< By the world's rank, and then by comm.
};

} // namespace tracemend
