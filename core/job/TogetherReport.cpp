#include "core/job/TogetherReport.h"

#include "core/base/Json.h"
#include "core/job/Report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

constexpr std::size_t mostRanksNamed = 4;

int rankOf(const World& world, const MeasuredMeeting& measured, std::size_t party)
{
    return world.ranks[measured.meeting.parties[party].rank].rank;
}

std::string clocksText(const Together& together)
{
    const RankTogether& most = *std::ranges::max_element(
        together.ranks, {}, [](const RankTogether& rank) { return std::abs(rank.clock.correction); });
    const auto moved =
        std::ranges::count_if(together.ranks, [](const RankTogether& rank) { return rank.clock.correction != 0; });
    if (moved == 0)
        return "";
    return fmt::format("  clocks: {} moved to fit the transfers, most that of rank {}, by {}{}\n", moved, most.rank,
                       most.clock.correction < 0 ? "-" : "+", durationText(std::abs(most.clock.correction)));
}

std::string pathText(const Together& together)
{
    std::vector<RankTogether> ranks = together.ranks;
    std::erase_if(ranks, [](const RankTogether& rank) { return rank.critical == 0; });
    std::ranges::stable_sort(ranks, std::greater(), &RankTogether::critical);
    std::string text = "  critical path: transfers " + durationText(together.criticalTransfers);
    for (std::size_t at = 0; at < std::min(ranks.size(), mostRanksNamed); ++at)
        text += fmt::format(", rank {} {}", ranks[at].rank, durationText(ranks[at].critical));
    return text + (ranks.size() > mostRanksNamed ? ", and more\n" : "\n");
}

} // namespace

const Comm& leadingComm(const World& world, const MeasuredMeeting& measured)
{
    return commOf(world, measured.meeting.parties.front());
}

Json togetherJson(const Together& together)
{
    if (!together.ran)
        return nullptr;
    Json json = {{"measured_us", inMicros(together.timing.measured)},
                 {"replayed_us", inMicros(together.timing.replayed)},
                 {"critical_transfers_us", inMicros(together.criticalTransfers)},
                 {"ranks", Json::array()},
                 {"stragglers", Json::array()}};
    for (const RankTogether& rank : together.ranks)
        json["ranks"].push_back({{"rank", rank.rank},
                                 {"replayed_us", inMicros(rank.replayed)},
                                 {"critical_us", inMicros(rank.critical)},
                                 {"wait_us", inMicros(rank.waiting)},
                                 {"transfer_us", inMicros(rank.transfer)},
                                 {"clock_shift_us", inMicros(rank.clock.correction)}});
    for (const RankTogether* rank : together.stragglers())
        json["stragglers"].push_back(
            {{"rank", rank->rank}, {"times_last", rank->timesLast}, {"delay_us", inMicros(rank->delayCaused)}});
    return json;
}

std::string togetherText(const Together& together)
{
    if (!together.ran || together.ranks.size() < 2)
        return "";
    std::string text = fmt::format("All ranks together: {}\n{}{}", timingText(together.timing), pathText(together),
                                   clocksText(together));
    const std::vector<const RankTogether*> stragglers = together.stragglers();
    for (std::size_t at = 0; at < std::min(stragglers.size(), mostRanksNamed); ++at)
        text += fmt::format("  straggler: rank {} was last at {}, and alone held the others up for {}\n",
                            stragglers[at]->rank, counted(stragglers[at]->timesLast, "transfer"),
                            durationText(stragglers[at]->delayCaused));
    return text;
}

Json collectivesJson(const Verdict& verdict)
{
    Json list = Json::array();
    for (const MeasuredMeeting& measured : verdict.together.meetings) {
        const Comm& comm = leadingComm(verdict.world, measured);
        const bool timed = measured.start != noTime;
        Json ranks = Json::array();
        Json waits = Json::array();
        for (std::size_t party = 0; party < measured.waits.size(); ++party) {
            ranks.push_back(rankOf(verdict.world, measured, party));
            waits.push_back(timed ? Json(inMicros(measured.waits[party])) : Json());
        }
        list.push_back({{"group", comm.group},
                        {"type", describe(comm.type)},
                        {"bytes", comm.bytes < 0 ? Json() : Json(comm.bytes)},
                        {"ranks", std::move(ranks)},
                        {"wait_us", std::move(waits)},
                        {"last_rank", timed ? Json(rankOf(verdict.world, measured, measured.last)) : Json()},
                        {"transfer_us", timed ? Json(inMicros(measured.transfer)) : Json()}});
    }
    return {{"format", 1}, {"collectives", std::move(list)}, {"together", togetherJson(verdict.together)}};
}

std::string collectivesText(const Verdict& verdict)
{
    constexpr std::string_view row = "{:<15} {:>14}  {:<10} {:>5}  {:>9}  {:>12}  {:>10}\n";
    std::string text = fmt::format(row, "type", "bytes", "group", "ranks", "last rank", "longest wait", "transfer");
    for (const MeasuredMeeting& measured : verdict.together.meetings) {
        const Comm& comm = leadingComm(verdict.world, measured);
        const bool timed = measured.start != noTime;
        text += fmt::format(row, describe(comm.type),
                            comm.bytes < 0 ? "?" : grouped(static_cast<std::uint64_t>(comm.bytes)),
                            shortened(comm.group, 10), measured.waits.size(),
                            timed ? std::to_string(rankOf(verdict.world, measured, measured.last)) : "?",
                            timed ? durationText(std::ranges::max(measured.waits)) : "?",
                            timed ? durationText(measured.transfer) : "?");
    }
    return text + togetherText(verdict.together);
}

} // namespace tracemend
