#include "core/job/Report.h"

#include "core/base/Json.h"
#include "core/job/MultiRankReport.h"
#include "core/job/SimulatorReport.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

Json problemsJson(const Problems& problems)
{
    Json list = Json::array();
    for (const Problem& problem : problems) {
        Json locations = Json::array();
        for (const Location& location : problem.locations)
            locations.push_back({{"file", location.file}, {"offset", location.offset}, {"note", location.note}});
        list.push_back({{"kind", problem.kindName()},
                        {"severity", describe(problem.severity)},
                        {"count", problem.count},
                        {"message", problem.message()},
                        {"suggestion", problem.suggestion.text},
                        {"automatic", problem.suggestion.automatic},
                        {"advice", problem.advice},
                        {"locations", std::move(locations)}});
    }
    return list;
}

Json timingJson(const Timing& timing)
{
    return {{"measured_us", inMicros(timing.measured)},
            {"replayed_us", inMicros(timing.replayed)},
            {"error", timing.error()},
            {"compute_us", inMicros(timing.compute)},
            {"communication_us", inMicros(timing.communication)},
            {"exposed_communication_us", inMicros(timing.exposedCommunication)}};
}

Json countsJson(const ExportCounts::Counts& counts)
{
    Json json = {{"read", ExportCounts::read(counts)},
                 {"exported", ExportCounts::exported(counts)},
                 {"left_out", Json::object()}};
    for (auto status = static_cast<std::size_t>(ExportStatus::Trimmed); status < exportStatusCount; ++status) {
        if (counts[status] > 0)
            json["left_out"][keyOf(static_cast<ExportStatus>(status))] = counts[status];
    }
    return json;
}

Json countsJson(const CommCounts& counts)
{
    Json json = {{"read", counts.read()}, {"exported", counts.exported}, {"left_out", Json::object()}};
    for (const auto& [reason, count] : counts.leftOut)
        json["left_out"][std::string(reason.key)] = count;
    return json;
}

Json rankJson(const RankSummary& rank, const Problems& problems)
{
    Json iterations = Json::array();
    for (const IterationSummary& entry : rank.iterations) {
        const Iteration& iteration = entry.iteration;
        iterations.push_back({{"name", iteration.name},
                              {"partial", iteration.partial},
                              {"unusual", iteration.unusual},
                              {"kept", entry.kept},
                              {"host_ops", iteration.hostOps},
                              {"device_ops", entry.deviceOps},
                              {"replay", timingJson(entry.timing)}});
    }
    Json files = Json::array();
    for (const InputIdentity& input : rank.inputs)
        files.push_back(input.name);
    Json replay = timingJson(rank.timing);
    replay["critical_path"] = {{"nodes", rank.path.nodes},
                               {"host_us", inMicros(rank.path.host)},
                               {"compute_us", inMicros(rank.path.compute)},
                               {"communication_us", inMicros(rank.path.communication)},
                               {"gaps_us", inMicros(rank.path.gaps)},
                               {"work_share", rank.path.shareOf(rank.path.work())},
                               {"untraced_host_share", rank.path.shareOf(rank.path.untraced)},
                               {"unexplained_share", rank.path.shareOf(rank.path.unexplained)}};
    replay["waits"] = {{"recorded", rank.waits.recorded},
                       {"from_tensors", rank.waits.tensors},
                       {"from_calls", rank.waits.calls},
                       {"from_timing", rank.waits.timing}};
    return {{"rank", rank.rank},
            {"files", std::move(files)},
            {"host_ops", rank.hostOps},
            {"linked_host_ops", rank.linkedHostOps},
            {"device_ops", rank.deviceOps},
            {"linked_device_ops", rank.linkedDeviceOps},
            {"nodes", rank.nodes},
            {"annotation", rank.annotation},
            {"iterations", std::move(iterations)},
            {"problems", problemsJson(problems)},
            {"books",
             {{"host_ops", countsJson(rank.counts.host)},
              {"device_ops", countsJson(rank.counts.device)},
              {"communication", countsJson(rank.commCounts)}}},
            {"replay", std::move(replay)}};
}

std::vector<std::string> notesOf(const JobResult& result)
{
    std::vector<std::string> notes = result.notes;
    for (const auto& rank : result.diagnostics.ranks)
        notes.insert(notes.end(), rank->notes.begin(), rank->notes.end());
    return notes;
}

void appendProblems(std::string& text, const Problems& problems, std::set<std::string_view>& advised)
{
    for (const Problem& problem : problems) {
        text += fmt::format("  {} [{}] {}.\n      {}\n", describe(problem.severity), problem.kindName(), problem.title,
                            problem.cause);
        for (std::size_t at = 0; at < std::min<std::size_t>(problem.locations.size(), 3); ++at)
            text += fmt::format("      at {}, byte {}: {}\n", problem.locations[at].file, problem.locations[at].offset,
                                problem.locations[at].note);
        if (!problem.suggestion.text.empty())
            text += fmt::format("      Suggested: {}{}.\n", problem.suggestion.text,
                                problem.suggestion.automatic ? " (--fix auto)" : "");
        if (advised.insert(problem.advice).second)
            text += fmt::format("      Next time: {}\n", problem.advice);
    }
}

void appendIterations(std::string& text, const RankSummary& rank)
{
    constexpr std::size_t shownAtEachEnd = 4;
    text += fmt::format("  {}{}\n", counted(rank.iterations.size(), "iteration"),
                        rank.annotation.empty() ? "" : ", marked by " + shortened(rank.annotation));
    for (std::size_t at = 0; at < rank.iterations.size(); ++at) {
        const IterationSummary& entry = rank.iterations[at];
        const bool alone = entry.kept && (at == 0 || !rank.iterations[at - 1].kept);
        if (at >= shownAtEachEnd && at + shownAtEachEnd < rank.iterations.size() && !alone) {
            text += at == shownAtEachEnd ? "       ... (--json lists all)\n" : "";
            continue;
        }
        text += fmt::format("  {:>6}  {}: {}, {}{}{}{}\n", at, shortened(entry.iteration.name, 40),
                            counted(entry.iteration.hostOps, "operator"), counted(entry.deviceOps, "device op"),
                            entry.timing.measured > 0 ? "; " + timingText(entry.timing) : "",
                            entry.iteration.partial ? "; partial" : "", entry.kept ? "" : "; not kept");
    }
}

} // namespace

std::string countsText(const ExportCounts::Counts& counts)
{
    std::string text =
        fmt::format("{} of {} exported", grouped(ExportCounts::exported(counts)), grouped(ExportCounts::read(counts)));
    for (auto status = static_cast<std::size_t>(ExportStatus::Trimmed); status < exportStatusCount; ++status) {
        if (counts[status] > 0)
            text += fmt::format("; {} {}", grouped(counts[status]), describe(static_cast<ExportStatus>(status)));
    }
    return text;
}

std::string countsText(const CommCounts& counts)
{
    std::string text = fmt::format("{} of {} exported", grouped(counts.exported), grouped(counts.read()));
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
    return fmt::format("measured {}, replayed {} ({:+.1f}%)", durationText(timing.measured),
                       durationText(timing.replayed), 100 * timing.error());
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

Json reportJson(const JobResult& result)
{
    const JobDiagnostics& diagnostics = result.diagnostics;
    Json json = {{"format", 1},
                 {"problems", problemsJson(diagnostics.betweenRanks)},
                 {"ranks", Json::array()},
                 {"together", multiRankJson(diagnostics.multiRank)},
                 {"notes", notesOf(result)},
                 {"repairs", Json::array()},
                 {"adaptations", Json::array()},
                 {"written", Json::array()}};
    for (std::size_t at = 0; at < diagnostics.ranks.size(); ++at)
        json["ranks"].push_back(rankJson(*diagnostics.ranks[at], diagnostics.ofRank[at]));
    for (const Repair& repair : result.repairs.repairs) {
        if (repair.enabled)
            json["repairs"].push_back({{"kind", repair.kind()},
                                       {"rank", repair.forAllRanks() ? Json() : Json(repair.rank)},
                                       {"label", repair.label}});
    }
    for (const auto& [what, count] : result.adaptations)
        json["adaptations"].push_back({{"what", what}, {"count", count}});
    for (const Path& path : result.written)
        json["written"].push_back(path.string());
    if (result.costs.time > 0)
        json["costs"] = costsJson(result.costs);
    if (result.simulator)
        json["simulator"] = simulatorJson(*result.simulator);
    if (result.simulator && !result.simulator->flags.empty())
        json["simulator_flags"] = result.simulator->flags;
    return json;
}

std::string reportText(const JobResult& result)
{
    const JobDiagnostics& diagnostics = result.diagnostics;
    std::string text;
    std::set<std::string_view> advised;
    for (const std::string& note : notesOf(result))
        text += fmt::format("Note: {}\n", note);
    for (std::size_t at = 0; at < diagnostics.ranks.size(); ++at) {
        const RankSummary& rank = *diagnostics.ranks[at];
        text += fmt::format("Rank {}:", rank.rank);
        for (const InputIdentity& input : rank.inputs)
            text += " " + input.name;
        text += fmt::format("\n  operators:  {} of {} linked; {}\n  device ops: {} of {} linked; {}\n",
                            grouped(rank.linkedHostOps), grouped(rank.hostOps), countsText(rank.counts.host),
                            grouped(rank.linkedDeviceOps), grouped(rank.deviceOps), countsText(rank.counts.device));
        if (rank.commCounts.read() > 0)
            text += fmt::format("  communication: {}\n", countsText(rank.commCounts));
        if (rank.timing.replayed > 0)
            text += fmt::format("  {}; compute {}, communication {}, of it exposed {}\n  critical path: host {}, "
                                "compute {}, communication {}, gaps {}\n",
                                timingText(rank.timing), durationText(rank.timing.compute),
                                durationText(rank.timing.communication), durationText(rank.timing.exposedCommunication),
                                durationText(rank.path.host), durationText(rank.path.compute),
                                durationText(rank.path.communication), durationText(rank.path.gaps));
        if (rank.timing.replayed > 0)
            text += fmt::format("  {}\n  {}\n", knownText(rank.path), waitsText(rank.waits));
        appendIterations(text, rank);
        appendProblems(text, diagnostics.ofRank[at], advised);
    }
    text += multiRankText(diagnostics.multiRank);
    if (!diagnostics.betweenRanks.empty())
        appendProblems(text += "Between ranks:\n", diagnostics.betweenRanks, advised);
    for (const Repair& repair : result.repairs.repairs) {
        if (repair.enabled)
            text += fmt::format("Repair{}: {}\n", repair.forAllRanks() ? "" : fmt::format(" on rank {}", repair.rank),
                                printable(repair.label));
    }
    for (const auto& [what, count] : result.adaptations)
        text += fmt::format("Adapted ({}): {}\n", grouped(count), what);
    constexpr std::size_t namedAtEachEnd = 8;
    for (std::size_t at = 0; at < result.written.size(); ++at) {
        if (at < namedAtEachEnd || at + namedAtEachEnd >= result.written.size())
            text += fmt::format("Wrote {}\n", printable(result.written[at].string()));
        else if (at == namedAtEachEnd)
            text += "... (--json lists all)\n";
    }
    text += simulatorText(result);
    if (advised.empty())
        text += "No problems.\n";
    return text;
}

} // namespace tracemend
