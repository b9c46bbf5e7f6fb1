#include "core/job/Report.h"

#include "core/base/Json.h"
#include "core/job/MultiRankReport.h"
#include "core/job/SimulatorReport.h"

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

Json countsJson(const Counts& counts)
{
    Json json = {{"read", counts.read}, {"exported", counts.exported}, {"left_out", Json::object()}};
    for (const auto& [reason, count] : counts.leftOut)
        json["left_out"][std::string(reason.key)] = count;
    return json;
}

Json partsJson(const StepParts& parts)
{
    return {{"rank", parts.rank},
            {"compute_us", inMicros(parts[StepPart::Compute])},
            {"transfer_us", inMicros(parts[StepPart::Transfer])},
            {"waiting_us", inMicros(parts[StepPart::Waiting])},
            {"idle_us", inMicros(parts.idle())},
            {"idle_by_cause_us",
             {{"host", inMicros(parts[StepPart::IdleForHost])},
              {"between_kernels", inMicros(parts[StepPart::IdleBetweenOps])},
              {"unexplained", inMicros(parts[StepPart::IdleUnexplained])}}}};
}

Json fasterJson(const std::map<Faster, Nanos>& steps)
{
    if (steps.empty())
        return nullptr;
    return {{"host", inMicros(steps.at(Faster::Host))},
            {"compute", inMicros(steps.at(Faster::Compute))},
            {"communication", inMicros(steps.at(Faster::Communication))}};
}

Json stepJson(const JobSteps& steps, const StepAnalysis& analysis)
{
    if (steps.measured == 0)
        return nullptr;
    Json each = Json::array();
    for (const Index at : steps.kept)
        each.push_back(inMicros(steps.each[at].length()));
    Json ranks = Json::array();
    std::ranges::transform(analysis.ranks, std::back_inserter(ranks), partsJson);
    return {{"each_us", std::move(each)},
            {"measured_us", inMicros(steps.measured)},
            {"predicted_us", steps.predicted ? Json(inMicros(*steps.predicted)) : Json()},
            {"host_us", inMicros(steps.hostTime)},
            {"typical", steps.typical == none ? Json() : Json(steps.typical)},
            {"verdict", analysis.verdict},
            {"ranks", std::move(ranks)},
            {"if_twice_as_fast_us", fasterJson(steps.predictedIfFaster)}};
}

Json rankJson(const RankSummary& rank, const RankCounts& counts, const Problems& problems)
{
    Json iterations = Json::array();
    for (const IterationSummary& entry : rank.iterations) {
        const Iteration& iteration = entry.iteration;
        iterations.push_back({{"name", iteration.name},
                              {"partial", iteration.partial},
                              {"unusual", entry.unusual},
                              {"kept", entry.kept},
                              {"read", iteration.read},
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
            {"nodes", counts.nodes},
            {"annotation", rank.annotation},
            {"iterations_read", rank.iterationsRead ? Json(*rank.iterationsRead) : Json()},
            {"iterations", std::move(iterations)},
            {"problems", problemsJson(problems)},
            {"books",
             {{"host_ops", countsJson(counts.operators)},
              {"device_ops", countsJson(counts.deviceOps)},
              {"communication", countsJson(counts.communication)}}},
            {"replay", std::move(replay)}};
}

} // namespace

Json reportJson(const JobResult& result)
{
    const JobDiagnostics& diagnostics = result.diagnostics;
    Json json = {{"format", 1},
                 {"problems", problemsJson(diagnostics.betweenRanks)},
                 {"ranks", Json::array()},
                 {"step", stepJson(diagnostics.steps, diagnostics.stepAnalysis)},
                 {"together", multiRankJson(diagnostics.multiRank)},
                 {"notes", result.allNotes()},
                 {"caveats", result.caveats().texts()},
                 {"repairs", Json::array()},
                 {"adaptations", Json::array()},
                 {"written", Json::array()}};
    for (std::size_t at = 0; at < diagnostics.ranks.size(); ++at)
        json["ranks"].push_back(rankJson(*diagnostics.ranks[at], diagnostics.counts[at], diagnostics.ofRank[at]));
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

} // namespace tracemend
