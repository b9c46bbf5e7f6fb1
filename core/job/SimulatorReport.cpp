#include "core/job/SimulatorReport.h"

#include "core/base/Format.h"
#include "core/base/Json.h"

#include <fmt/format.h>

namespace tracemend {

Json costsJson(const CostTotals& costs)
{
    return {{"covered_share", costs.coveredShare()},
            {"counted_share", costs.countedTime / costs.time},
            {"num_ops", costs.operations}};
}

Json simulatorJson(const SimulatorSetup& setup)
{
    const Hardware& hardware = setup.hardware;
    Json json = {{"replay_only_us", Json::array()}};
    for (const Nanos time : setup.replayOnly)
        json["replay_only_us"].push_back(inMicros(time));
    if (setup.command.empty())
        return json;
    json["command"] = setup.command;
    json["network"] = {{"bytes_per_second", hardware.linkBytesPerSecond},
                       {"latency_us", hardware.latency / microsecond},
                       {"transfers", hardware.transfers},
                       {"error", hardware.transfers > 0 ? Json(hardware.fitError) : Json()},
                       {"source", hardware.networkText()}};
    json["device"] = {{"flops_per_second", hardware.operationsPerSecond},
                      {"bytes_per_second", hardware.memoryBytesPerSecond},
                      {"source", hardware.deviceText()}};
    return json;
}

std::string simulatorText(const JobResult& result, bool verbose)
{
    std::string text;
    if (const CostTotals& costs = result.costs; verbose && costs.time > 0)
        text = fmt::format(
            "Work is known for {:.0f}% of the device's compute time, {:.0f}% with a count of operations.{}\n",
            100 * costs.coveredShare(), 100 * costs.countedTime / costs.time,
            result.simulator ? " In roofline mode the rest keeps its time, scaled by the memory's bandwidth." : "");
    if (!result.simulator || result.simulator->command.empty())
        return text;
    const SimulatorSetup& setup = *result.simulator;
    return text + fmt::format("Network: {}.\nDevice: {}.\nIn replay-only mode, the last rank will finish after {}.\n"
                              "Run ASTRA-sim on a network of {} NPUs, with:\n  {}\n",
                              setup.hardware.networkText(), setup.hardware.deviceText(),
                              durationText(std::ranges::max(setup.replayOnly)), setup.hardware.ranks,
                              printable(setup.command));
}

} // namespace tracemend
