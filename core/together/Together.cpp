#include "core/together/Together.h"

#include "core/together/Deadlock.h"
#include "core/together/RunTogether.h"

#include <utility>

namespace tracemend {
namespace {

/// Each transfer by itself, with the time that it has in its own graph.
Roles loneRoles(const World& world)
{
    Roles roles;
    for (const World::Rank& rank : world.ranks) {
        std::vector<Role>& own = roles.emplace_back();
        for (const Outline::Transfer& transfer : rank.source->outline.transfers)
            own.push_back({.duration = transfer.duration});
    }
    return roles;
}

/// Whether the kind of a party's transfer makes it wait for the others, whatever the times say.
bool mustWait(const Comm& comm)
{
    return comm.type == CommType::Recv || synchronizes(comm.type);
}

/// Splits the times of a meeting, and gives its parties their roles.
MeasuredMeeting measure(const World& world, const Meeting& meeting, Index number, Together& together, Roles& roles)
{
    MeasuredMeeting measured{meeting, std::vector<Nanos>(meeting.parties.size())};
    std::vector<Nanos> starts;
    for (const Meeting::Party party : meeting.parties) {
        roles[party.rank][party.comm].meeting = number;
        roles[party.rank][party.comm].waits = mustWait(commOf(world, party));
        if (const Nanos start = transferOf(world, party).start; start != noTime)
            starts.push_back(together.ranks[party.rank].clock.toCommon(start));
    }
    if (starts.size() < meeting.parties.size())
        return measured;

    measured.last = static_cast<Index>(std::ranges::max_element(starts) - starts.begin());
    measured.start = starts[measured.last];
    measured.transfer = maxDuration;
    for (std::size_t at = 0; at < starts.size(); ++at) {
        const Meeting::Party party = meeting.parties[at];
        const Outline::Transfer& transfer = transferOf(world, party);
        RankTogether& rank = together.ranks[party.rank];
        Role& role = roles[party.rank][party.comm];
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
void blameLast(const MeasuredMeeting& measured, Together& together, std::vector<Nanos>& blamedUntil)
{
    Nanos shortestWait = maxTime;
    for (std::size_t at = 0; at < measured.waits.size(); ++at) {
        if (at != measured.last)
            shortestWait = std::min(shortestWait, measured.waits[at]);
    }
    if (measured.start == noTime || shortestWait == maxTime || std::ranges::max(measured.waits) == 0)
        return;
    const Index rank = measured.meeting.parties[measured.last].rank;
    RankTogether& last = together.ranks[rank];
    const Nanos from = std::max(measured.start - shortestWait, std::exchange(blamedUntil[rank], measured.start));
    ++last.timesLast;
    last.delayCaused = addTime(last.delayCaused, measured.start - from);
}

/// When each rank starts, counted from the first. Also sets the measured time.
std::vector<Nanos> findStarts(const World& world, Together& together)
{
    std::vector<Nanos> starts;
    for (std::size_t at = 0; at < world.ranks.size(); ++at) {
        const Nanos begin = world.ranks[at].source->outline.begin;
        starts.push_back(begin == noTime ? noTime : together.ranks[at].clock.toCommon(begin));
    }
    // Ranks that never meet need not be of one run, so their clocks say nothing.
    const bool anyMeet = std::ranges::any_of(
        together.meetings, [](const MeasuredMeeting& each) { return each.start != noTime && each.waits.size() > 1; });
    const Nanos first = anyMeet ? std::ranges::min(starts) : noTime;
    for (std::size_t at = 0; at < starts.size(); ++at) {
        starts[at] = first == noTime ? 0 : addTime(starts[at], -first);
        together.timing.measured =
            std::max(together.timing.measured, addTime(starts[at], world.ranks[at].source->timing.measured));
    }
    return starts;
}

void readFigures(const JointRun& run, const std::vector<Nanos>& starts, Together& together)
{
    together.ran = true;
    const auto [ofRank, transfers] = run.criticalPath();
    together.criticalTransfers = transfers;
    for (Index at = 0; at < together.ranks.size(); ++at) {
        together.ranks[at].replayed = run.endOf(at) - starts[at];
        together.ranks[at].critical = ofRank[at];
        together.timing.replayed = std::max(together.timing.replayed, run.endOf(at));
    }
}

} // namespace

std::vector<const RankTogether*> Together::stragglers() const
{
    constexpr Nanos noticeableShare = 50;
    std::vector<const RankTogether*> found;
    for (const RankTogether& rank : ranks) {
        if (rank.delayCaused > timing.measured / noticeableShare)
            found.push_back(&rank);
    }
    std::ranges::stable_sort(found, std::greater(), &RankTogether::delayCaused);
    return found;
}

Together runTogether(const World& world, Target target, Problems& problems)
{
    Together together;
    const auto hasOutline = [](const World::Rank& rank) { return !rank.source->outline.points.empty(); };
    if (world.ranks.empty() || !std::ranges::all_of(world.ranks, hasOutline))
        return together;

    const std::vector<Meeting> meetings = findMeetings(world);
    for (const Clock& clock : alignClocks(world, meetings))
        together.ranks.push_back({world.ranks[together.ranks.size()].rank, clock});
    Roles roles = loneRoles(world);
    for (Index at = 0; at < meetings.size(); ++at)
        together.meetings.push_back(measure(world, meetings[at], at, together, roles));
    std::ranges::stable_sort(together.meetings, {}, &MeasuredMeeting::start);
    std::vector<Nanos> blamedUntil(world.ranks.size(), noTime);
    for (const MeasuredMeeting& measured : together.meetings)
        blameLast(measured, together, blamedUntil);

    const std::vector<Nanos> starts = findStarts(world, together);
    if (const JointRun run(world, meetings, roles, starts); run.finished()) {
        readFigures(run, starts, together);
    } else {
        // A send or a root that waited in this run need not do so in a changed one.
        for (const Meeting& meeting : meetings) {
            for (const Meeting::Party party : meeting.parties)
                roles[party.rank][party.comm].waits = mustWait(commOf(world, party));
        }
        const JointRun eager(world, meetings, roles, starts);
        if (!eager.finished()) {
            problems.push_back(describeDeadlock(world, eager.findLoop(), target, false));
            return together;
        }
        readFigures(eager, starts, together);
    }
    if (target == Target::AstraSim)
        checkProgressInAstraSim(world, meetings, std::move(roles), problems);
    return together;
}

} // namespace tracemend
