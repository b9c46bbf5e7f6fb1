#include "core/replay/MultiRankReplay.h"

#include "core/base/Assert.h"
#include "core/replay/Scheduler.h"

#include <utility>

namespace tracemend {
namespace {

/// How one participant takes part in a run of all ranks.
struct Role {
    bool waits = false; ///< It begins only once all the participants have arrived.
    Nanos duration = 0; ///< From then on.
    Nanos lead = 0;     ///< How long before the last participant's event it was done, since that event began late.
};

/// By the world's rank, and then by comm.
using Roles = std::vector<std::vector<Role>>;

/// Each transfer by itself, with the time that it has in its own graph.
Roles loneRoles(const World& world)
{
    Roles roles;
    for (const World::Rank& rank : world.ranks) {
        std::vector<Role>& own = roles.emplace_back();
        for (const ReducedGraph::Transfer& transfer : rank.source->reduced.transfers)
            own.push_back({.duration = transfer.duration});
    }
    return roles;
}

/// Whether the kind of a participant's transfer makes it wait for the others, whatever the times say.
bool mustWait(const Comm& comm)
{
    return comm.type == CommType::Recv || synchronizes(comm.type);
}

/// Splits the times of a collective, and gives its participants their roles.
MeasuredCollective measure(const World& world, const MatchedCollective& collective, MultiRankReplay& multiRank,
                           Roles& roles)
{
    MeasuredCollective measured{collective, std::vector<Nanos>(collective.participants.size())};
    std::vector<Nanos> starts;
    for (const MatchedCollective::Participant participant : collective.participants) {

        roles[participant.rank][participant.comm].waits = mustWait(commOf(world, participant));
        if (const Nanos start = transferOf(world, participant).start; start != noTime)
            starts.push_back(multiRank.ranks[participant.rank].clock.toCommon(start));
    }
    if (starts.size() < collective.participants.size())
        return measured;

    measured.last = static_cast<Index>(std::ranges::max_element(starts) - starts.begin());
    measured.start = starts[measured.last];
    measured.transfer = maxDuration;
    const auto isRecorded = [&](MatchedCollective::Participant each) { return !world.ranks[each.rank].isCopy(); };
    const bool hasOtherRanks = std::ranges::count_if(collective.participants, isRecorded) > 1;
    for (std::size_t at = 0; at < starts.size(); ++at) {
        const MatchedCollective::Participant participant = collective.participants[at];
        const ReducedGraph::Transfer& transfer = transferOf(world, participant);
        RankReplay& rank = multiRank.ranks[participant.rank];
        Role& role = roles[participant.rank][participant.comm];
        const Nanos busy = transfer.busyUntil - transfer.start;
        const Nanos early = addTime(measured.start, -starts[at]);
        role.waits |= busy > early;
        role.lead = std::max<Nanos>(early - (transfer.end - transfer.start), 0);
        measured.waits[at] = role.waits ? std::min(early, busy) : 0;
        const Nanos moving = busy - measured.waits[at];
        role.duration = scaled(moving, transfer.factor);
        // A kernel that overlaps the one before it in its stream starts later in the graph.
        if (transfer.duration > 0)
            role.duration = std::min(role.duration, transfer.duration);
        if (role.waits)
            measured.transfer = std::min(measured.transfer, moving);
        if (const OpIndex op = commOf(world, participant).op;
            hasOtherRanks && std::ranges::binary_search(world.ranks[participant.rank].source->scaledComms, op)) {
            Nanos& least = rank.scaledTransfers.try_emplace(op, moving).first->second;
            least = std::min(least, moving); // of the parts of a batch
        }
        rank.waiting = addTime(rank.waiting, measured.waits[at]);
        rank.transfer = addTime(rank.transfer, moving);
    }
    measured.transfer = measured.transfer == maxDuration ? 0 : measured.transfer;
    return measured;
}

/// `blamedUntil` keeps the delay of two transfers that overlap from counting twice.
void blameLast(const MeasuredCollective& measured, MultiRankReplay& multiRank, std::vector<Nanos>& blamedUntil)
{
    Nanos shortestWait = maxTime;
    for (std::size_t at = 0; at < measured.waits.size(); ++at) {
        if (at != measured.last)
            shortestWait = std::min(shortestWait, measured.waits[at]);
    }
    if (measured.start == noTime || shortestWait == maxTime || std::ranges::max(measured.waits) == 0)
        return;
    const Index rank = measured.collective.participants[measured.last].rank;
    RankReplay& last = multiRank.ranks[rank];
    const Nanos from = std::max(measured.start - shortestWait, std::exchange(blamedUntil[rank], measured.start));
    ++last.timesLast;
    last.delayCaused = addTime(last.delayCaused, measured.start - from);
}

/// When each rank starts, counted from the first. Also sets the measured time.
std::vector<Nanos> findStarts(const World& world, MultiRankReplay& multiRank)
{
    std::vector<Nanos> starts;
    for (std::size_t at = 0; at < world.ranks.size(); ++at) {
        const Nanos begin = world.ranks[at].source->reduced.begin;
        starts.push_back(begin == noTime ? noTime : multiRank.ranks[at].clock.toCommon(begin));
    }
    multiRank.sharesClock = std::ranges::any_of(multiRank.collectives, [](const MeasuredCollective& each) {
        return each.start != noTime && each.waits.size() > 1;
    });
    const Nanos first = multiRank.sharesClock ? std::ranges::min(starts) : noTime;
    for (std::size_t at = 0; at < starts.size(); ++at) {
        starts[at] = first == noTime ? 0 : addTime(starts[at], -first);
        multiRank.timing.measured =
            std::max(multiRank.timing.measured, addTime(starts[at], world.ranks[at].source->timing.measured));
    }
    return starts;
}

/// The reduced graphs of all ranks as one graph, in which each point is a task.
struct JobTasks {
    TaskGraph graph;
    std::vector<Index> firstOfRank; ///< A rank that repeats its source has the tasks of that.
};

JobTasks joinRanks(const World& world, const std::vector<MatchedCollective>& collectives, const Roles& roles,
                   const std::vector<Nanos>& starts, Faster faster = Faster::Nothing)
{
    const Nanos speed = faster == Faster::Communication ? 2 : 1;
    JobTasks tasks{.firstOfRank = std::vector<Index>(world.ranks.size())};
    for (Index rank = 0; rank < world.ranks.size(); ++rank) {
        if (world.ranks[rank].repeatsSource)
            continue;
        const ReducedGraph& reduced = world.ranks[rank].source->reduced;
        const Index first = tasks.graph.add({.duration = starts[rank], .rank = rank});
        tasks.firstOfRank[rank] = first;
        for (Index point = 1; point < reduced.points.size(); ++point) {
            for (const ReducedGraph::Input& input : reduced.inputsOf(point))
                tasks.graph.addInput(first + input.from, input.delay(faster));
            const Index comm = reduced.points[point].comm;
            tasks.graph.add({.duration = comm == none ? 0 : roles[rank][comm].duration / speed, .rank = rank});
        }
    }
    for (Index rank = 0; rank < world.ranks.size(); ++rank) {
        if (world.ranks[rank].repeatsSource)
            tasks.firstOfRank[rank] = tasks.firstOfRank[world.positionOf(world.ranks[rank].source->rank)];
    }
    for (const MatchedCollective& collective : collectives) {
        std::vector<TaskGraph::Participant> participants;
        for (const MatchedCollective::Participant each : collective.participants) {
            if (world.ranks[each.rank].repeatsSource)
                continue;
            const Role& role = roles[each.rank][each.comm];
            participants.push_back({tasks.firstOfRank[each.rank] + transferOf(world, each).point,
                                    role.waits ? TaskGraph::Awaits::AllArrived : TaskGraph::Awaits::Nothing,
                                    role.lead});
        }
        tasks.graph.match(std::move(participants));
    }
    return tasks;
}

/// The rank of a task, and its comm or `none`.
MatchedCollective::Participant commAt(const World& world, const JobTasks& tasks, Index task)
{
    const Index rank = tasks.graph.task(task).rank;
    return {rank, world.ranks[rank].source->reduced.points[task - tasks.firstOfRank[rank]].comm};
}

void readFigures(const World& world, const JobTasks& tasks, const Schedule& run, MultiRankReplay& multiRank)
{
    multiRank.ran = true;
    multiRank.timing.replayed = run.length();
    for (Index rank = 0; rank < multiRank.ranks.size(); ++rank) {
        const Index first = tasks.firstOfRank[rank];
        const std::size_t last = first + world.ranks[rank].source->reduced.points.size() - 1;
        RankReplay& own = multiRank.ranks[rank];
        own.start = run.ends[first];
        own.replayed = run.ends[last] - own.start;
        for (const ReducedGraph::Transfer& transfer : world.ranks[rank].isCopy()
                                                          ? std::vector<ReducedGraph::Transfer>()
                                                          : world.ranks[rank].source->reduced.transfers) {
            Nanos ready = 0;
            for (const TaskGraph::Input& input : tasks.graph.inputs(first + transfer.point))
                ready = std::max(ready, addTime(run.ends[input.from], input.delay));
            own.commTimes.push_back(run.ends[first + transfer.point] - ready);
        }
    }
    const Nanos jobStart = std::ranges::max(multiRank.ranks, {}, &RankReplay::start).start;
    for (MeasuredCollective& measured : multiRank.collectives) {
        for (const MatchedCollective::Participant each : measured.collective.participants) {
            const ReducedGraph::Transfer& transfer = transferOf(world, each);
            measured.replayedEnd =
                std::max(measured.replayedEnd, run.ends[tasks.firstOfRank[each.rank] + transfer.point]);
            if (measured.start != noTime)
                measured.end =
                    std::max(measured.end, addTime(multiRank.ranks[each.rank].start,
                                                   transfer.busyUntil - world.ranks[each.rank].source->reduced.begin));
        }
        measured.end -= jobStart;
        measured.replayedEnd -= jobStart;
    }
    walkCriticalPath(tasks.graph, run, [&](const CriticalStep& step) {
        // A late start is that rank's time too.
        Nanos& own = multiRank.ranks[tasks.graph.task(step.heldBy).rank].critical;
        Nanos& share = commAt(world, tasks, step.task).comm == none ? own : multiRank.criticalTransfers;
        share = addTime(share, tasks.graph.task(step.task).duration);
        own = addTime(own, step.delay);
    });
}

} // namespace

std::vector<const RankReplay*> MultiRankReplay::stragglers() const
{
    constexpr Nanos noticeableShare = 50;
    std::vector<const RankReplay*> found;
    for (const RankReplay& rank : ranks) {
        if (rank.delayCaused > timing.measured / noticeableShare)
            found.push_back(&rank);
    }
    std::ranges::stable_sort(found, std::greater(), &RankReplay::delayCaused);
    return found;
}

MultiRankReplay replayRanks(const World& world)
{
    MultiRankReplay multiRank;
    const auto isReduced = [](const World::Rank& rank) { return !rank.source->reduced.points.empty(); };
    if (world.ranks.empty() || !std::ranges::all_of(world.ranks, isReduced))
        return multiRank;

    const std::vector<MatchedCollective> collectives = matchCollectives(world);
    for (const Clock& clock : alignClocks(world, collectives))
        multiRank.ranks.push_back({world.ranks[multiRank.ranks.size()].rank, clock});
    Roles roles = loneRoles(world);
    for (const MatchedCollective& collective : collectives)
        multiRank.collectives.push_back(measure(world, collective, multiRank, roles));
    std::ranges::stable_sort(multiRank.collectives, {}, &MeasuredCollective::start);
    std::vector<Nanos> blamedUntil(world.ranks.size(), noTime);
    for (const MeasuredCollective& measured : multiRank.collectives)
        blameLast(measured, multiRank, blamedUntil);

    const std::vector<Nanos> starts = findStarts(world, multiRank);
    JobTasks tasks = joinRanks(world, collectives, roles, starts);
    Schedule run = schedule(tasks.graph, {}, Progress());
    if (!run.deadlock.empty()) {
        // A send or a root that waited in this run need not do so in a changed one.
        for (const MatchedCollective& collective : collectives) {
            for (const MatchedCollective::Participant participant : collective.participants)
                roles[participant.rank][participant.comm].waits = mustWait(commOf(world, participant));
        }
        tasks = joinRanks(world, collectives, roles, starts);
        run = schedule(tasks.graph, {}, Progress());
    }
    if (run.deadlock.empty()) {
        readFigures(world, tasks, run, multiRank);
        for (const Faster faster : {Faster::Host, Faster::Compute, Faster::Communication})
            multiRank.replayedIfFaster[faster] =
                schedule(joinRanks(world, collectives, roles, starts, faster).graph, {}, Progress()).length();
    }
    for (const Index task : run.deadlock) {
        if (const MatchedCollective::Participant stuck = commAt(world, tasks, task); stuck.comm != none)
            multiRank.deadlock.push_back(stuck);
    }
    TRACEMEND_ASSERT(multiRank.ran || !multiRank.deadlock.empty());
    return multiRank;
}

} // namespace tracemend
