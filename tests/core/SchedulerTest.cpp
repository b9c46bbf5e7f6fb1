#include "core/replay/Scheduler.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

using Awaits = TaskGraph::Awaits;

constexpr Resources oneOfEach{true, true, true};

} // namespace

/// The scheduler, on graphs that are small enough to run by hand.
class SchedulerTest : public QObject {
    Q_OBJECT

private slots:
    void aUnitRunsItsFirstReadyTask()
    {
        TaskGraph tasks;
        tasks.add({.duration = 10, .unit = Unit::Compute});
        tasks.addInput(0);
        tasks.add({.duration = 1, .unit = Unit::Compute});
        tasks.add({.duration = 5, .unit = Unit::Compute});
        tasks.add({.duration = 7, .rank = 1, .unit = Unit::Compute});
        COMPARE(schedule(tasks, {}, Progress()).ends, std::vector{10, 11, 5, 7});
        COMPARE(schedule(tasks, oneOfEach, Progress()).ends, std::vector{10, 11, 16, 7});
    }

    void aCollectiveBeginsWhenItsLastRankArrives()
    {
        TaskGraph tasks;
        tasks.add({.duration = 3});
        tasks.add({.duration = 20, .rank = 1});
        tasks.addInput(1, 5);
        tasks.add({.duration = 2, .rank = 1});
        tasks.match({{0, Awaits::AllArrived}, {2, Awaits::AllArrived}});
        const Schedule run = schedule(tasks, {}, Progress());
        COMPARE(run.ends, std::vector{28, 20, 27});

        std::vector<Index> path;
        walkCriticalPath(tasks, run, [&](const CriticalStep& step) {
            path.insert(path.end(), {step.task, step.heldBy});
        });
        COMPARE(path, std::vector{0, 2, 1, 1});
    }

    void aReceiveThatComesLateFindsItsDataThere()
    {
        TaskGraph tasks;
        tasks.add({.duration = 10});
        tasks.add({.duration = 30, .rank = 1});
        tasks.addInput(1);
        tasks.add({.rank = 1});
        tasks.match({{0, Awaits::Nothing}, {2, Awaits::FirstEnded}});
        COMPARE(schedule(tasks, {}, Progress()).ends, std::vector{10, 30, 30});
    }

    void twoCollectivesInOppositeOrdersDeadlockOnlyOnOneUnit()
    {
        TaskGraph tasks;
        for (const Index rank : {0, 0, 1, 1})
            tasks.add({.duration = 1, .rank = rank, .unit = Unit::Communication});
        tasks.match({{0, Awaits::AllArrived}, {3, Awaits::AllArrived}});
        tasks.match({{1, Awaits::AllArrived}, {2, Awaits::AllArrived}});
        COMPARE(schedule(tasks, {}, Progress()).length(), 1);
        COMPARE(schedule(tasks, oneOfEach, Progress()).deadlock, std::vector{0, 3, 2, 1});
    }
};

TRACEMEND_SUITE(SchedulerTest)
#include "SchedulerTest.moc"
