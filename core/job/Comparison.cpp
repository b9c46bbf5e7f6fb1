#include "core/job/Comparison.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/base/Text.h"

#include <fmt/format.h>

#include <mutex>

namespace tracemend {
namespace {

template <typename ValueOf>
Json pairOf(const auto& sides, ValueOf valueOf)
{
    return Json::array({valueOf(sides[0]), valueOf(sides[1])});
}

} // namespace

StepProfile profileStep(const Inputs& inputs, RepairsFile repairs, JobOptions options, Progress& progress)
{
    std::mutex mutex;
    std::map<int, TimesByName> byRank;
    options.inspect = [&, inspectToo = options.inspect](const AnalysisPtr& analysis) {
        TimesByName times = sumByName(*analysis->model, findOwnTimes(*analysis->model));
        const std::lock_guard lock(mutex);
        byRank[analysis->summary->rank] = std::move(times);
        if (inspectToo)
            inspectToo(analysis);
    };
    const JobDiagnostics diagnostics = runJob(inputs, std::move(repairs), options, progress).diagnostics;
    if (diagnostics.steps.measured == 0)
        throw Failure(fmt::format("{} has no step with a time, so it cannot be compared; give its device trace too",
                                  printable(inputs.paths().front().string())));

    StepProfile profile{.step = diagnostics.steps.measured, .knowsWaiting = byRank.size() > 1};
    for (const auto& [rank, times] : byRank) {
        for (const auto& [name, time] : times)
            profile.operators[name].add(time);
    }
    const Nanos steps = std::ssize(byRank) * std::ssize(diagnostics.steps.kept);
    for (auto& [name, time] : profile.operators)
        time = {time.count / static_cast<double>(steps), time.host / steps, time.device / steps};
    for (const StepParts& rank : diagnostics.stepAnalysis.ranks) {
        for (std::size_t part = 0; part < stepPartCount; ++part)
            profile.parts.times[part] += rank.times[part] / std::ssize(byRank);
    }
    for (const Problem& problem : diagnostics.allProblems()) {
        if (problem.severity == Severity::Error)
            profile.errors.emplace_back(problem.kindName());
    }
    return profile;
}

Nanos Comparison::Row::change() const
{
    const Nanos onHost = times[1].host - times[0].host;
    const Nanos onDevice = times[1].device - times[0].device;
    return std::abs(onHost) > std::abs(onDevice) ? onHost : onDevice;
}

Comparison compare(StepProfile first, StepProfile other)
{
    Comparison comparison{{std::move(first), std::move(other)}};
    std::map<std::string, Comparison::Row> rows;
    for (const std::size_t side : {0U, 1U}) {
        for (const auto& [name, time] : comparison.sides[side].operators)
            rows.try_emplace(name, Comparison::Row{name}).first->second.times[side] = time;
    }
    for (auto& [name, row] : rows)
        comparison.operators.push_back(std::move(row));
    std::ranges::stable_sort(comparison.operators, std::greater(),
                             [](const Comparison::Row& row) { return std::abs(row.change()); });
    return comparison;
}

Json comparisonJson(const Comparison& comparison)
{
    const auto& sides = comparison.sides;
    const auto partJson = [&](StepPart part) {
        return pairOf(sides, [part](const StepProfile& side) { return inMicros(side.parts[part]); });
    };
    Json operators = Json::array();
    for (const Comparison::Row& row : comparison.operators)
        operators.push_back(
            {{"name", row.name},
             {"count", pairOf(row.times, [](const OwnTime& time) { return time.count; })},
             {"host_us", pairOf(row.times, [](const OwnTime& time) { return inMicros(time.host); })},
             {"device_us", pairOf(row.times, [](const OwnTime& time) { return inMicros(time.device); })}});
    return {{"format", 1},
            {"step_us", pairOf(sides, [](const StepProfile& side) { return inMicros(side.step); })},
            {"parts",
             {{"compute_us", partJson(StepPart::Compute)},
              {"transfer_us", partJson(StepPart::Transfer)},
              {"waiting_us", partJson(StepPart::Waiting)},
              {"idle_us", pairOf(sides, [](const StepProfile& side) { return inMicros(side.parts.idle()); })}}},
            {"operators", std::move(operators)}};
}

std::string comparisonText(const Comparison& comparison, std::size_t mostRows)
{
    const auto& [first, other] = comparison.sides;
    constexpr std::string_view stepRow = "{:<28} {:>10} {:>10} {:>11}\n";
    std::string text = fmt::format(stepRow, "one step", "A", "B", "change");
    const auto addTimes = [&](std::string_view label, Nanos a, Nanos b) {
        text += fmt::format(stepRow, label, durationText(a), durationText(b), changeText(b - a));
    };
    addTimes("step time", first.step, other.step);
    for (std::size_t at = 0; at < stepPartCount; ++at) {
        const auto part = static_cast<StepPart>(at);
        const bool includesWaiting = part == StepPart::Transfer && !(first.knowsWaiting && other.knowsWaiting);
        if (first.parts[part] > 0 || other.parts[part] > 0)
            addTimes(std::string("  ") + (includesWaiting ? "transfer and waiting" : describe(part)), first.parts[part],
                     other.parts[part]);
    }

    constexpr std::string_view row = "{:<41} {:>7} {:>7} {:>10} {:>10} {:>10} {:>10} {:>11}\n";
    text +=
        '\n' + fmt::format(row, "operator", "calls A", "calls B", "host A", "host B", "device A", "device B", "change");
    const auto timeText = [](Nanos time) { return time == 0 ? "" : durationText(time); };
    for (const Comparison::Row& each :
         std::span(comparison.operators).first(std::min(mostRows, comparison.operators.size()))) {
        const auto& [a, b] = each.times;
        text += fmt::format(row, shortened(each.name, 40), fmt::format("{:.5g}", a.count),
                            fmt::format("{:.5g}", b.count), timeText(a.host), timeText(b.host), timeText(a.device),
                            timeText(b.device), changeText(each.change()));
    }
    if (comparison.operators.size() > mostRows)
        text += fmt::format("... and {} more, which --verbose lists\n", comparison.operators.size() - mostRows);
    return text;
}

} // namespace tracemend
