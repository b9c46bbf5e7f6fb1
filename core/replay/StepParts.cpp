#include "core/replay/StepParts.h"

#include "core/base/Format.h"
#include "core/base/Median.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

using Span = DeviceActivity::Span;

/// By rank and then by op: until when it waited for other ranks.
using WaitEnds = std::vector<std::unordered_map<OpIndex, Nanos>>;

WaitEnds findWaitEnds(const World& world, const MultiRankReplay& multiRank)
{
    WaitEnds ends(world.ranks.size());
    for (const MeasuredCollective& measured : multiRank.collectives) {
        for (std::size_t at = 0; at < measured.waits.size(); ++at) {
            const MatchedCollective::Participant each = measured.collective.participants[at];
            if (measured.waits[at] == 0 || world.ranks[each.rank].isCopy())
                continue;
            Nanos& end = ends[each.rank][commOf(world, each).op];
            end = std::max(end, transferOf(world, each).start + measured.waits[at]);
        }
    }
    return ends;
}

/// Cuts an interval into pieces, in each of which one span counts: the one whose part comes first.
class Cutter {
public:
    Cutter(const std::vector<Span>& spans, const std::unordered_map<OpIndex, Nanos>& waitEnds)
        : m_spans(spans), m_waitEnds(waitEnds)
    {
    }

    /// Intervals must come in order.
    void cut(Nanos time, Nanos end, const std::function<void(const Span&)>& visit)
    {
        while (time < end) {
            for (; m_next < m_spans.size() && m_spans[m_next].begin <= time; ++m_next)
                m_open.push_back(m_spans[m_next]);
            std::erase_if(m_open, [time](const Span& span) { return span.end <= time; });

            const Span* next = m_next < m_spans.size() ? &m_spans[m_next] : nullptr;
            Span piece{time, next ? std::min(end, next->begin) : end, next ? next->op : none, StepPart::IdleForHost};
            bool isIdle = true;
            for (const Span& span : m_open) {
                const auto wait = span.part == StepPart::Transfer ? m_waitEnds.find(span.op) : m_waitEnds.end();
                const bool waits = wait != m_waitEnds.end() && wait->second > time;
                const StepPart part = waits ? StepPart::Waiting : span.part;
                piece.end = std::min({piece.end, span.end, waits ? wait->second : maxTime});
                if (std::exchange(isIdle, false) || part < piece.part) {
                    piece.part = part;
                    piece.op = span.op;
                }
            }
            visit(piece);
            time = piece.end;
        }
    }

private:
    const std::vector<Span>& m_spans;
    const std::unordered_map<OpIndex, Nanos>& m_waitEnds;
    std::size_t m_next = 0;
    std::vector<Span> m_open;
};

void cutSteps(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps, const WaitEnds& waitEnds,
              std::size_t rank, const std::function<void(const Span&)>& visit)
{
    const RankSummary& summary = *world.ranks[rank].source;
    Cutter cutter(summary.activity.spans, waitEnds[rank]);
    for (const Index at : steps.kept) {
        // With no common clock, a quicker rank is idle once its own step has ended.
        const Step& own = summary.iterations[at].step;
        const Nanos begin =
            multiRank.sharesClock ? addTime(steps.each[at].begin, -multiRank.ranks[rank].clock.toCommon(0)) : own.begin;
        const Nanos length = multiRank.sharesClock ? steps.each[at].length() : own.length();
        cutter.cut(begin, begin + length, visit);
    }
}

class VerdictWriter {
public:
    VerdictWriter(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps, StepAnalysis& analysis)
        : m_world(world), m_multiRank(multiRank), m_steps(steps), m_analysis(analysis)
    {
    }

    std::string run()
    {
        if (const StepParts* straggler = findStraggler())
            return blame(*straggler);

        const Nanos compute = meanOf([](const StepParts& parts) { return parts[StepPart::Compute]; });
        const Nanos transfer = meanOf([](const StepParts& parts) { return parts[StepPart::Transfer]; });
        const Nanos waiting = meanOf([](const StepParts& parts) { return parts[StepPart::Waiting]; });
        const Nanos forHost = meanOf([](const StepParts& parts) { return parts[StepPart::IdleForHost]; });
        const Nanos unexplained = meanOf([](const StepParts& parts) { return parts[StepPart::IdleUnexplained]; });
        const bool hasDevice = m_world.ranks.front().source->activity.hasDevice;
        // A device that runs dry for a good part of the step is only as fast as its launches come.
        const bool hostBinds =
            hasDevice && m_steps.hostTime > m_steps.measured * 9 / 10 && forHost > m_steps.measured / 10;
        const Nanos most = std::max({compute, transfer, waiting, forHost, unexplained});
        if (hostBinds || most == forHost)
            return fmt::format(
                fmt::runtime(hasDevice ? "The host binds the step: the device is idle for {}, with nothing launched."
                                       : "Untraced time binds the step: no operator runs for {}."),
                ofStep(forHost));
        // The host may have the most to give although its part is not the largest, as when it stalls in one step.
        const std::string hostsPart =
            hasDevice && forHost > m_steps.measured / 4
                ? fmt::format(" The host also leaves the device idle for {}.", durationText(forHost))
                : "";
        if (most == compute)
            return fmt::format(fmt::runtime(hasDevice ? "The device binds the step: it computes for {}.{}"
                                                      : "Compute binds the step: operators run for {}.{}"),
                               ofStep(compute), hostsPart);
        if (most == transfer)
            return fmt::format("Communication binds the step: {} are transfers that no compute hides.{}",
                               ofStep(transfer), hostsPart);
        if (most == waiting)
            return fmt::format("The ranks wait for each other for {}, and no one of them is the cause.",
                               ofStep(waiting));
        return fmt::format("The device is idle for {}, although work was launched. The trace does not show why.",
                           ofStep(unexplained));
    }

private:
    std::string ofStep(Nanos time) const { return durationText(time) + " of " + durationText(m_steps.measured); }

    /// Over the recorded ranks, but for one.
    template <typename TimeOf>
    Nanos meanOf(TimeOf timeOf, const StepParts* except = nullptr) const
    {
        Nanos sum = 0;
        for (const StepParts& parts : m_analysis.ranks)
            sum = addTime(sum, &parts == except ? 0 : timeOf(parts));
        return sum / (std::ssize(m_analysis.ranks) - (except ? 1 : 0));
    }

    /// The rank that causes most of the delay at the transfers, if that costs the others much.
    const StepParts* findStraggler() const
    {
        const std::vector<const RankReplay*> stragglers = m_multiRank.stragglers();
        const auto parts = stragglers.empty()
                               ? m_analysis.ranks.end()
                               : std::ranges::find(m_analysis.ranks, stragglers.front()->rank, &StepParts::rank);
        if (parts == m_analysis.ranks.end() || m_analysis.ranks.size() < 2)
            return nullptr;
        Nanos allDelay = 0;
        for (const RankReplay& rank : m_multiRank.ranks)
            allDelay = addTime(allDelay, rank.delayCaused);
        const Nanos extraWaiting = meanOf([](const StepParts& each) { return each[StepPart::Waiting]; }, &*parts) -
                                   (*parts)[StepPart::Waiting];
        return stragglers.front()->delayCaused > allDelay / 2 && extraWaiting > m_steps.measured / 10 ? &*parts
                                                                                                      : nullptr;
    }

    std::string blame(const StepParts& straggler)
    {
        const auto hostTimeOf = [this](const StepParts& parts) {
            return m_world.find(parts.rank)->source->stepReplay.hostTime;
        };
        const auto computeOf = [](const StepParts& parts) { return parts[StepPart::Compute]; };
        const bool hasDevice = m_world.find(straggler.rank)->source->activity.hasDevice;
        const bool isHost = !hasDevice || straggler.idle() - meanOf(std::mem_fn(&StepParts::idle), &straggler) >
                                              computeOf(straggler) - meanOf(computeOf, &straggler);
        const Nanos own = isHost ? hostTimeOf(straggler) : computeOf(straggler);
        const Nanos others = isHost ? meanOf(hostTimeOf, &straggler) : meanOf(computeOf, &straggler);
        if (own > others) {
            const double factor = std::round(1000 * static_cast<double>(others) / static_cast<double>(own)) / 1000;
            m_analysis.withoutStraggler = {
                {std::string(isHost ? Selector::host : Selector::compute), std::pair(straggler.rank, straggler.rank)},
                factor};
        }
        const Nanos waiting = meanOf([](const StepParts& parts) { return parts[StepPart::Waiting]; }, &straggler);
        return fmt::format("Rank {}{} binds the step: the others wait {} for it.", straggler.rank,
                           !hasDevice ? ""
                           : isHost   ? "'s host"
                                      : "'s device",
                           ofStep(waiting));
    }

    const World& m_world;
    const MultiRankReplay& m_multiRank;
    const JobSteps& m_steps;
    StepAnalysis& m_analysis;
};

} // namespace

StepAnalysis analyseStep(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps)
{
    StepAnalysis analysis;
    if (steps.measured == 0 || multiRank.ranks.empty())
        return analysis;
    const WaitEnds waitEnds = findWaitEnds(world, multiRank);
    for (std::size_t rank = 0; rank < world.ranks.size(); ++rank) {
        if (world.ranks[rank].isCopy())
            continue;
        StepParts& parts = analysis.ranks.emplace_back(StepParts{world.ranks[rank].rank});
        cutSteps(world, multiRank, steps, waitEnds, rank, [&](const Span& piece) {
            parts.times[static_cast<std::size_t>(piece.part)] += piece.end - piece.begin;
        });
        Nanos rest = steps.measured;
        for (Nanos& time : parts.times) {
            time /= std::ssize(steps.kept);
            rest -= time;
        }
        parts.times[static_cast<std::size_t>(StepPart::IdleForHost)] += rest;
    }
    analysis.verdict = VerdictWriter(world, multiRank, steps, analysis).run();
    return analysis;
}

void forEachPiece(const World& world, const MultiRankReplay& multiRank, const JobSteps& steps, std::size_t rank,
                  const std::function<void(const Span&)>& visit)
{
    cutSteps(world, multiRank, steps, findWaitEnds(world, multiRank), rank, visit);
}

} // namespace tracemend
