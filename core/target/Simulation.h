#pragma once

#include "core/replay/Scheduler.h"
#include "core/target/JobPlan.h"

namespace tracemend {

/// The unit of ASTRA-sim that a node occupies. Threads and streams count for nothing there.
Unit unitOf(const ExportNode& node);

/// The nodes of one rank, with the durations that the simulator replays.
TaskGraph tasksOf(const ExportGraph& graph);

/// What ASTRA-sim will make of a job's exports. Copies of a rank run as that rank does, so only recorded ranks are run.
class Simulation {
public:
    /// How a run differs from the simulator's, to find out what its time is due to.
    struct Variant {
        Resources resources{true, true, true};
        bool hasMeasuredTransfers = false; ///< In place of the network.
        double hostFactor = 1;
        double deviceFactor = 1; ///< For compute and communication.
    };

    struct Result {
        Nanos length = 0;
        std::vector<MatchedCollective::Participant> deadlock; ///< Transfers that each wait for the next.
    };

    Simulation(const World& world, const MultiRankReplay& multiRank, const JobPlan& plan)
        : m_world(world), m_multiRank(multiRank), m_plan(plan), m_ranks(world.ranks.size())
    {
    }

    /// Returns when the replay-only mode will finish the rank. Safe for several ranks at once.
    Nanos add(const ExportGraph& graph, const Progress& progress);
    /// Once all ranks have been added.
    void join();
    /// After that.
    Result run(const Variant& variant, const Progress& progress) const;

private:
    void addTransfer(const MeasuredCollective& measured, std::size_t repetition, const Variant& variant,
                     TaskGraph& tasks) const;

    const World& m_world;
    const MultiRankReplay& m_multiRank;
    const JobPlan& m_plan;
    std::vector<std::pair<TaskGraph, std::vector<Index>>>
        m_ranks; ///< Until they are joined: the tasks, and those that communicate.
    TaskGraph m_tasks;
    std::vector<std::vector<Index>> m_commTasks; ///< By the world's rank, and then by repetition and comm.
};

} // namespace tracemend
