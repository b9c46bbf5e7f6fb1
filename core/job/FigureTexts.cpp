#include "core/job/FigureTexts.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {

std::string countsText(const Counts& counts)
{
    std::string text = fmt::format("{} of {} exported", grouped(counts.exported), grouped(counts.read));
    for (const auto& [reason, count] : counts.leftOut)
        text += fmt::format("; {} {}", grouped(count), reason.text);
    return text;
}

std::string timingText(const Timing& timing)
{
    if (timing.blocked)
        return "not replayed, since the graph has a cycle";
    if (timing.measured == 0)
        return timing.replayed == 0 ? "no times" : "replayed " + durationText(timing.replayed);
    // Gap nodes make any graph replay to its measured time, so only a difference is news.
    constexpr double noticeable = 0.01;
    if (std::abs(timing.error()) < noticeable)
        return "measured " + durationText(timing.measured);
    return fmt::format("measured {}, replayed {} ({:+.1f}%)", durationText(timing.measured),
                       durationText(timing.replayed), 100 * timing.error());
}

std::string meanStepText(const RankSummary& rank)
{
    Timing mean{.blocked = rank.timing.blocked};
    const auto kept = std::ranges::count(rank.iterations, true, &IterationSummary::kept);
    for (const IterationSummary& entry : rank.iterations) {
        mean.measured += entry.kept ? entry.timing.measured / kept : 0;
        mean.replayed += entry.kept ? entry.timing.replayed / kept : 0;
    }
    return timingText(mean);
}

std::string stepText(const JobSteps& steps)
{
    if (steps.measured == 0)
        return "";
    std::string text =
        fmt::format("A step takes {}{}", durationText(steps.measured), steps.kept.size() > 1 ? " on average" : "");
    constexpr Nanos noticeableShare = 200;
    if (steps.predicted && std::abs(*steps.predicted - steps.measured) > steps.measured / noticeableShare)
        text += fmt::format(", and is predicted to take {}", durationText(*steps.predicted));
    return text + '.';
}

std::string knownText(const CriticalPath& path)
{
    return fmt::format("of that path: {:.0f}% measured work, {:.0f}% untraced host time, {:.0f}% unexplained waiting",
                       100 * path.shareOf(path.work()), 100 * path.shareOf(path.untraced),
                       100 * path.shareOf(path.unexplained));
}

std::string waitsText(const WaitEvidence& waits)
{
    return fmt::format("waits: {} recorded, {} from tensors, {} from calls, {} from timing alone",
                       grouped(waits.recorded), grouped(waits.tensors), grouped(waits.calls), grouped(waits.timing));
}

} // namespace tracemend
