#include "core/replay/Scheduler.h"

#include "core/base/Assert.h"

#include <map>
#include <queue>
#include <set>

namespace tracemend {
namespace {

// A task goes through three states:
//
//   ready     the ends of all its inputs are known
//   arrived   it has its unit, if that runs one task at a time
//   timed     its end is known, which may take the arrival of the other participants
//
// An end is known as soon as the task has begun, so nothing needs a clock but the units. The scheduler tries each task
// once, in order. One that has an input with no end yet is parked on that input, and is tried again when the input is
// timed. So a graph whose inputs come first, run with unlimited resources, takes one pass and no table but the ends.
//
// Tasks that need a unit go through a queue of events in the order of time, because a unit must know all that is ready
// at a moment before it chooses. A participant holds its unit while it waits for the others.
//
// When nothing is left to do, any task with no end is stuck. Each stuck task waits for another: an input, the holder of
// its unit, or a participant. Following those leads into a loop, which is the deadlock.

using Awaits = TaskGraph::Awaits;

/// A rank's graph with the members of a TaskGraph, so that it need not be copied.
class NodeTasks {
public:
    explicit NodeTasks(const Graph& graph) : m_graph(graph) {}

    const NodeDurations* durations = nullptr;

    Index size() const { return m_graph.indexLimit(); }
    TaskGraph::Task task(Index) const { return {}; }
    Nanos duration(Index at) const
    {
        return durations ? (*durations)(NodeIndex(at)) : m_graph.node(NodeIndex(at)).duration;
    }
    std::span<const Edge> inputs(Index at) const { return m_graph.edgesTo(NodeIndex(at)); }
    std::span<const TaskGraph::Participant> participants(Index) const { return {}; }
    TaskGraph::Algorithm algorithm(Index) const { return {}; }

private:
    const Graph& m_graph;
};

Nanos delayOf(const Edge&)
{
    return 0;
}

Nanos delayOf(const TaskGraph::Input& input)
{
    return input.delay;
}

/// The first of the inputs that hold a task back longest. All must have their ends.
template <typename Tasks>
std::optional<TaskGraph::Input> latestInput(const Tasks& tasks, const Schedule& run, Index task)
{
    const auto inputs = tasks.inputs(task);
    const auto latest = std::ranges::max_element(
        inputs, {}, [&](const auto& input) { return addTime(run.ends[input.from], delayOf(input)); });
    if (latest == inputs.end())
        return std::nullopt;
    return TaskGraph::Input{latest->from, delayOf(*latest)};
}

/// The participant that arrived last, or one that has not.
Index lastToArrive(std::span<const TaskGraph::Participant> participants, const Schedule& run)
{
    const auto arrivalOf = [&](const TaskGraph::Participant& participant) {
        const auto found = run.arrivals.find(participant.task);
        return found == run.arrivals.end() ? std::numeric_limits<Nanos>::max() : found->second;
    };
    return std::ranges::max(participants, {}, arrivalOf).task;
}

template <typename Tasks>
class Scheduler {
public:
    Scheduler(const Tasks& tasks, Resources resources, const Progress& progress)
        : m_tasks(tasks), m_isSerial{resources.oneHost, resources.oneCompute, resources.oneCommunication, false},
          m_progress(progress)
    {
        m_run.ends.assign(tasks.size(), noTime);
    }

    void add(Index task)
    {
        ++m_untimed;
        tryTask(task);
        wakeParked();
    }

    Schedule finish()
    {
        while (!m_events.empty())
            takeEvent();
        if (m_untimed > 0)
            m_run.deadlock = findLoop();
        return std::move(m_run);
    }

private:
    template <typename Value>
    using LowestFirst = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

    struct SerialUnit {
        LowestFirst<Index> ready;
        Index holder = none;
    };

    struct Event {
        Nanos time = 0;
        bool isEnd = false; ///< Else the task becomes ready.
        Index task = 0;

        auto operator<=>(const Event&) const = default;
    };

    struct Parking {
        Index first = none; ///< Of the tasks that are parked on this one.
        Index next = none;  ///< On the same input.
        Index checked = 0;  ///< How many of its own inputs have their ends.
    };

    bool needsUnit(Index task) const { return m_isSerial[static_cast<std::size_t>(m_tasks.task(task).unit)]; }
    SerialUnit& unitOf(Index task) { return m_units[{m_tasks.task(task).rank, m_tasks.task(task).unit}]; }

    void tryTask(Index task)
    {
        m_progress.check();
        const auto inputs = m_tasks.inputs(task);
        for (Index at = m_parking.empty() ? 0 : m_parking[task].checked; at < inputs.size(); ++at) {
            if (m_run.ends[inputs[at].from] == noTime)
                return park(task, at, inputs[at].from);
        }
        const auto input = latestInput(m_tasks, m_run, task);
        const Nanos ready = input ? addTime(m_run.ends[input->from], input->delay) : 0;
        if (needsUnit(task))
            m_events.push({ready, false, task});
        else
            arrive(task, ready);
    }

    void park(Index task, Index checked, Index input)
    {
        m_parking.resize(m_tasks.size());
        m_parking[task].checked = checked;
        m_parking[task].next = std::exchange(m_parking[input].first, task);
    }

    void wakeParked()
    {
        while (!m_woken.empty()) {
            const Index task = m_woken.back();
            m_woken.pop_back();
            tryTask(task);
        }
    }

    void takeEvent()
    {
        const Event event = m_events.top();
        m_events.pop();
        SerialUnit& unit = unitOf(event.task);
        if (event.isEnd)
            unit.holder = none;
        else
            unit.ready.push(event.task);
        if (unit.holder != none || unit.ready.empty())
            return;
        unit.holder = unit.ready.top();
        unit.ready.pop();
        arrive(unit.holder, event.time);
        wakeParked();
    }

    void arrive(Index task, Nanos time)
    {
        const Index match = m_tasks.task(task).match;
        if (match == none)
            return begin(task, time);

        const std::span<const TaskGraph::Participant> participants = m_tasks.participants(match);
        m_run.arrivals[task] = time;
        if (m_tasks.task(task).awaits == Awaits::Nothing)
            begin(task, time);
        if (++m_arrived[match] < participants.size())
            return;
        if (m_tasks.algorithm(match))
            return runAlgorithm(match);
        const Nanos allArrived = m_run.arrivals[lastToArrive(participants, m_run)];
        for (const TaskGraph::Participant& each : participants) {
            if (each.awaits == Awaits::Nothing)
                continue;
            const Nanos awaited = each.awaits == Awaits::AllArrived ? allArrived : m_run.ends[participants[0].task];
            begin(each.task, std::max(m_run.arrivals[each.task], awaited - each.lead));
        }
    }

    void runAlgorithm(Index match)
    {
        std::vector<Nanos> times;
        for (const TaskGraph::Participant& each : m_tasks.participants(match))
            times.push_back(m_run.arrivals[each.task]);
        times = m_tasks.algorithm(match)(std::move(times));
        for (std::size_t at = 0; at < times.size(); ++at)
            setEnd(m_tasks.participants(match)[at].task, times[at]);
    }

    void begin(Index task, Nanos time) { setEnd(task, addTime(time, m_tasks.duration(task))); }

    void setEnd(Index task, Nanos end)
    {
        TRACEMEND_ASSERT(m_run.ends[task] == noTime && end >= 0);
        m_run.ends[task] = end;
        --m_untimed;
        if (m_run.last == none || end > m_run.length() || (end == m_run.length() && task < m_run.last))
            m_run.last = task;
        if (needsUnit(task))
            m_events.push({end, true, task});
        for (Index parked = m_parking.empty() ? none : m_parking[task].first; parked != none;
             parked = m_parking[parked].next)
            m_woken.push_back(parked);
    }

    Index obstacleOf(Index stuck)
    {
        for (const auto& input : m_tasks.inputs(stuck)) {
            if (m_run.ends[input.from] == noTime)
                return input.from;
        }
        if (!m_run.arrivals.contains(stuck))
            return unitOf(stuck).holder;
        return lastToArrive(m_tasks.participants(m_tasks.task(stuck).match), m_run);
    }

    std::vector<Index> findLoop()
    {
        auto task = static_cast<Index>(std::ranges::find(m_run.ends, noTime) - m_run.ends.begin());
        std::vector<Index> way;
        for (std::set<Index> seen; seen.insert(task).second; task = obstacleOf(task))
            way.push_back(task);
        way.erase(way.begin(), std::ranges::find(way, task));
        return way;
    }

    const Tasks& m_tasks;
    std::array<bool, 4> m_isSerial; ///< By unit.
    const Progress& m_progress;
    Schedule m_run;
    Index m_untimed = 0;
    std::vector<Parking> m_parking; ///< By task; empty until one is parked.
    std::vector<Index> m_woken;
    LowestFirst<Event> m_events;
    std::map<std::pair<Index, Unit>, SerialUnit> m_units;
    std::unordered_map<Index, std::size_t> m_arrived; ///< By match.
};

template <typename Tasks>
void walkBack(const Tasks& tasks, const Schedule& run, const CriticalVisitor& visit)
{
    TRACEMEND_ASSERT(run.deadlock.empty());
    for (Index task = run.last; task != none;) {
        CriticalStep step{task, task};
        if (tasks.task(task).awaits != Awaits::Nothing)
            step.heldBy = lastToArrive(tasks.participants(tasks.task(task).match), run);
        const auto input = latestInput(tasks, run, step.heldBy);
        step.delay = input ? input->delay : 0;
        visit(step);
        task = input ? input->from : none;
    }
}

} // namespace

Schedule schedule(const TaskGraph& tasks, Resources resources, const Progress& progress)
{
    Scheduler scheduler(tasks, resources, progress);
    for (Index task = 0; task < tasks.size(); ++task)
        scheduler.add(task);
    return scheduler.finish();
}

Schedule schedule(const Graph& graph, const Progress& progress, const NodeDurations& durations)
{
    TRACEMEND_ASSERT(!graph.cyclic());
    NodeTasks tasks(graph);
    tasks.durations = durations ? &durations : nullptr;
    Scheduler scheduler(tasks, {}, progress);
    graph.forEachNodeInOrder([&](NodeIndex node, const Node&, std::span<const Edge>) { scheduler.add(node); });
    return scheduler.finish();
}

void walkCriticalPath(const TaskGraph& tasks, const Schedule& run, const CriticalVisitor& visit)
{
    walkBack(tasks, run, visit);
}

void walkCriticalPath(const Graph& graph, const Schedule& run, const CriticalVisitor& visit)
{
    walkBack(NodeTasks(graph), run, visit);
}

NodeIndex lastInputOf(const Graph& graph, const Schedule& run, NodeIndex node)
{
    const auto input = latestInput(NodeTasks(graph), run, node);
    return input ? NodeIndex(input->from) : none;
}

} // namespace tracemend
