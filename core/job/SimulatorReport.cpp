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
    json["predicted_us"] = setup.predicted ? Json(inMicros(*setup.predicted)) : Json();
    if (setup.withoutHost)
        json["without_host_us"] = inMicros(*setup.withoutHost);
    if (!setup.command.empty())
        json["command"] = setup.command;
    json["network"] = {{"bytes_per_second", hardware.network.link.bytesPerSecond},
                       {"latency_us", hardware.network.link.latency / microsecond},
                       {"fixed_cost_us", hardware.fixedCost / microsecond},
                       {"transfers", hardware.transfers},
                       {"error", hardware.transfers > 0 ? Json(hardware.fitError) : Json()},
                       {"source", hardware.networkText()}};
    json["device"] = {{"flops_per_second", hardware.operationsPerSecond},
                      {"bytes_per_second", hardware.network.memoryBytesPerSecond},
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
    if (!result.simulator || (!result.simulator->predicted && result.simulator->command.empty()))
        return text;
    const SimulatorSetup& setup = *result.simulator;
    text += fmt::format("Network: {}.\nDevice: {}.\n", setup.hardware.networkText(), setup.hardware.deviceText());
    if (setup.predicted)
        text += fmt::format("ASTRA-sim will give {}{}.\n", durationText(*setup.predicted),
                            setup.expected > 0 ? ", for steps that take " + durationText(setup.expected) : "");
    if (setup.predicted && setup.withoutHost)
        text += fmt::format("The host binds the step, so a faster network or device will not show. With --host drop it "
                            "gives about {}.\n",
                            durationText(*setup.withoutHost));
    if (!setup.command.empty())
        text += fmt::format("Run it on {} NPUs with: {}\n", setup.hardware.network.ranks, printable(setup.command));
    return text;
}

} // namespace tracemend
