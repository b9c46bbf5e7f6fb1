#include "core/replay/MultiRankReplay.h"

#include "core/diagnose/Deadlock.h"
#include "core/replay/RunTogether.h"

#include <utility>

namespace tracemend {
namespace {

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
MeasuredCollective measure(const World& world, const MatchedCollective& collective, Index number,
                           MultiRankReplay& multiRank, Roles& roles)
{
    MeasuredCollective measured{collective, std::vector<Nanos>(collective.participants.size())};
    std::vector<Nanos> starts;
    for (const MatchedCollective::Participant participant : collective.participants) {
        roles[participant.rank][participant.comm].collective = number;
        roles[participant.rank][participant.comm].waits = mustWait(commOf(world, participant));
        if (const Nanos start = transferOf(world, participant).start; start != noTime)
            starts.push_back(multiRank.ranks[participant.rank].clock.toCommon(start));
    }
    if (starts.size() < collective.participants.size())
        return measured;

    measured.last = static_cast<Index>(std::ranges::max_element(starts) - starts.begin());
    measured.start = starts[measured.last];
    measured.transfer = maxDuration;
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
    // Ranks that never meet need not be of one run, so their clocks say nothing.
    const bool anyMeet = std::ranges::any_of(multiRank.collectives, [](const MeasuredCollective& each) {
        return each.start != noTime && each.waits.size() > 1;
    });
    const Nanos first = anyMeet ? std::ranges::min(starts) : noTime;
    for (std::size_t at = 0; at < starts.size(); ++at) {
        starts[at] = first == noTime ? 0 : addTime(starts[at], -first);
        multiRank.timing.measured =
            std::max(multiRank.timing.measured, addTime(starts[at], world.ranks[at].source->timing.measured));
    }
    return starts;
}

void readFigures(const JointRun& run, const std::vector<Nanos>& starts, MultiRankReplay& multiRank)
{
    multiRank.ran = true;
    const auto [ofRank, transfers] = run.criticalPath();
    multiRank.criticalTransfers = transfers;
    for (Index at = 0; at < multiRank.ranks.size(); ++at) {
        multiRank.ranks[at].replayed = run.endOf(at) - starts[at];
        multiRank.ranks[at].critical = ofRank[at];
        multiRank.timing.replayed = std::max(multiRank.timing.replayed, run.endOf(at));
    }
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

MultiRankReplay replayRanks(const World& world, Target target, Problems& problems)
{
    MultiRankReplay multiRank;
    const auto isReduced = [](const World::Rank& rank) { return !rank.source->reduced.points.empty(); };
    if (world.ranks.empty() || !std::ranges::all_of(world.ranks, isReduced))
        return multiRank;

    const std::vector<MatchedCollective> collectives = matchCollectives(world);
    for (const Clock& clock : alignClocks(world, collectives))
        multiRank.ranks.push_back({world.ranks[multiRank.ranks.size()].rank, clock});
    Roles roles = loneRoles(world);
    for (Index at = 0; at < collectives.size(); ++at)
        multiRank.collectives.push_back(measure(world, collectives[at], at, multiRank, roles));
    std::ranges::stable_sort(multiRank.collectives, {}, &MeasuredCollective::start);
    std::vector<Nanos> blamedUntil(world.ranks.size(), noTime);
    for (const MeasuredCollective& measured : multiRank.collectives)
        blameLast(measured, multiRank, blamedUntil);

    const std::vector<Nanos> starts = findStarts(world, multiRank);
    if (const JointRun run(world, collectives, roles, starts); run.finished()) {
        readFigures(run, starts, multiRank);
    } else {
        // A send or a root that waited in this run need not do so in a changed one.
        for (const MatchedCollective& collective : collectives) {
            for (const MatchedCollective::Participant participant : collective.participants)
                roles[participant.rank][participant.comm].waits = mustWait(commOf(world, participant));
        }
        const JointRun eager(world, collectives, roles, starts);
        if (!eager.finished()) {
            problems.push_back(describeDeadlock(world, eager.findLoop(), target, false));
            return multiRank;
        }
        readFigures(eager, starts, multiRank);
    }
    if (target == Target::AstraSim)
        checkProgressInAstraSim(world, collectives, std::move(roles), problems);
    return multiRank;
}

} // namespace tracemend
