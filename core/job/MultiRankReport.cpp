#include "core/job/MultiRankReport.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/job/FigureTexts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {
namespace {

constexpr std::size_t mostRanksNamed = 4;

int rankOf(const World& world, const MeasuredCollective& measured, std::size_t participant)
{
    return world.ranks[measured.collective.participants[participant].rank].rank;
}

std::string clocksText(const MultiRankReplay& multiRank)
{
    const RankReplay& most = *std::ranges::max_element(
        multiRank.ranks, {}, [](const RankReplay& rank) { return std::abs(rank.clock.correction); });
    const auto moved =
        std::ranges::count_if(multiRank.ranks, [](const RankReplay& rank) { return rank.clock.correction != 0; });
    if (moved == 0)
        return "";
    return fmt::format("  clocks: {} moved to fit the transfers, most that of rank {}, by {}{}\n", moved, most.rank,
                       most.clock.correction < 0 ? "-" : "+", durationText(std::abs(most.clock.correction)));
}

std::string pathText(const MultiRankReplay& multiRank)
{
    std::vector<RankReplay> ranks = multiRank.ranks;
    std::erase_if(ranks, [](const RankReplay& rank) { return rank.critical == 0; });
    std::ranges::stable_sort(ranks, std::greater(), &RankReplay::critical);
    std::string text = "  critical path: transfers " + durationText(multiRank.criticalTransfers);
    for (std::size_t at = 0; at < std::min(ranks.size(), mostRanksNamed); ++at)
        text += fmt::format(", rank {} {}", ranks[at].rank, durationText(ranks[at].critical));
    return text + (ranks.size() > mostRanksNamed ? ", and more\n" : "\n");
}

} // namespace

const Comm& leadingComm(const World& world, const MeasuredCollective& measured)
{
    return commOf(world, measured.collective.participants.front());
}

Json multiRankJson(const MultiRankReplay& multiRank)
{
    if (!multiRank.ran)
        return nullptr;
    Json json = {{"measured_us", inMicros(multiRank.timing.measured)},
                 {"replayed_us", inMicros(multiRank.timing.replayed)},
                 {"critical_transfers_us", inMicros(multiRank.criticalTransfers)},
                 {"ranks", Json::array()},
                 {"stragglers", Json::array()}};
    for (const RankReplay& rank : multiRank.ranks)
        json["ranks"].push_back({{"rank", rank.rank},
                                 {"replayed_us", inMicros(rank.replayed)},
                                 {"critical_us", inMicros(rank.critical)},
                                 {"wait_us", inMicros(rank.waiting)},
                                 {"transfer_us", inMicros(rank.transfer)},
                                 {"clock_shift_us", inMicros(rank.clock.correction)}});
    for (const RankReplay* rank : multiRank.stragglers())
        json["stragglers"].push_back(
            {{"rank", rank->rank}, {"times_last", rank->timesLast}, {"delay_us", inMicros(rank->delayCaused)}});
    return json;
}

std::string multiRankText(const MultiRankReplay& multiRank)
{
    if (!multiRank.ran || multiRank.ranks.size() < 2)
        return "";
    std::string text = fmt::format("All ranks together: {}\n{}{}", timingText(multiRank.timing), pathText(multiRank),
                                   clocksText(multiRank));
    const std::vector<const RankReplay*> stragglers = multiRank.stragglers();
    for (std::size_t at = 0; at < std::min(stragglers.size(), mostRanksNamed); ++at)
        text += fmt::format("  straggler: rank {} was last at {}, and alone held the others up for {}\n",
                            stragglers[at]->rank, counted(stragglers[at]->timesLast, "transfer"),
                            durationText(stragglers[at]->delayCaused));
    return text;
}

Json collectivesJson(const JobDiagnostics& diagnostics)
{
    Json list = Json::array();
    for (const MeasuredCollective& measured : diagnostics.multiRank.collectives) {
        const Comm& comm = leadingComm(diagnostics.world, measured);
        const bool timed = measured.start != noTime;
        Json ranks = Json::array();
        Json waits = Json::array();
        for (std::size_t participant = 0; participant < measured.waits.size(); ++participant) {
            ranks.push_back(rankOf(diagnostics.world, measured, participant));
            waits.push_back(timed ? Json(inMicros(measured.waits[participant])) : Json());
        }
        list.push_back(
            {{"group", comm.group},
             {"type", describe(comm.type)},
             {"bytes", comm.bytes < 0 ? Json() : Json(comm.bytes)},
             {"ranks", std::move(ranks)},
             {"wait_us", std::move(waits)},
             {"last_rank", timed ? Json(rankOf(diagnostics.world, measured, measured.last)) : Json()},
             {"transfer_us", timed ? Json(inMicros(measured.transfer)) : Json()},
             {"end_us", timed && diagnostics.multiRank.ran ? Json(inMicros(measured.end)) : Json()},
             {"replayed_end_us", diagnostics.multiRank.ran ? Json(inMicros(measured.replayedEnd)) : Json()}});
    }
    return {{"format", 1}, {"collectives", std::move(list)}, {"together", multiRankJson(diagnostics.multiRank)}};
}

std::string collectivesText(const JobDiagnostics& diagnostics)
{
    constexpr std::string_view row = "{:<15} {:>14}  {:<10} {:>5}  {:>9}  {:>12}  {:>10}\n";
    std::string text = fmt::format(row, "type", "bytes", "group", "ranks", "last rank", "longest wait", "transfer");
    for (const MeasuredCollective& measured : diagnostics.multiRank.collectives) {
        const Comm& comm = leadingComm(diagnostics.world, measured);
        const bool timed = measured.start != noTime;
        text += fmt::format(row, describe(comm.type),
                            comm.bytes < 0 ? "?" : grouped(static_cast<std::uint64_t>(comm.bytes)),
                            shortened(comm.group, 10), measured.waits.size(),
                            timed ? std::to_string(rankOf(diagnostics.world, measured, measured.last)) : "?",
                            timed ? durationText(std::ranges::max(measured.waits)) : "?",
                            timed ? durationText(measured.transfer) : "?");
    }
    return text + multiRankText(diagnostics.multiRank);
}

} // namespace tracemend
