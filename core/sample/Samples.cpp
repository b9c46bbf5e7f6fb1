#include "core/sample/Samples.h"

#include "core/base/OutputFile.h"
#include "core/sample/SyntheticRun.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

constexpr Nanos us = microsecond;
constexpr int layers = 3;

void trainStep(SyntheticRun& run, int step, bool distributed)
{
    run.begin(fmt::format("ProfilerStep#{}", step)).work(10 * us);
    run.begin("enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__")
        .op("aten::randn", (step == 1 ? 420 : 60) * us)
        .op("aten::stack", 25 * us)
        .end();
    run.begin("forward");
    for (int layer = 0; layer < layers; ++layer) {
        run.begin("aten::linear")
            .op("aten::t", 4 * us)
            .op("aten::addmm", "sgemm_128x64_tn", (70 + 10 * layer) * us)
            .end();
        run.op("aten::relu", "elementwise_kernel<relu>", 18 * us);
    }
    run.op("aten::mse_loss", "reduce_kernel<mean>", 22 * us).end().work(12 * us);

    run.onThread(2).work(25 * us);
    for (int layer = layers; layer-- > 0;) {
        run.begin("autograd::engine::evaluate_function: ReluBackward0")
            .op("aten::threshold_backward", "elementwise_kernel<threshold>", 20 * us)
            .end();
        run.begin("autograd::engine::evaluate_function: AddmmBackward0")
            .op("aten::mm", "sgemm_128x64_nn", 75 * us)
            .op("aten::mm", "sgemm_64x64_nt", 60 * us);
        if (distributed && layer != 1)
            run.communicate({{"allreduce", layer == 0 ? 1'048'576 : 262'144}}, (layer == 0 ? 230 : 110) * us);
        run.end().work(6 * us);
    }
    if (distributed)
        run.waitForCommunication();

    run.onThread(1).work(25 * us);
    run.begin("Optimizer.step#SGD.step").op("aten::_foreach_add_", "multi_tensor_apply_kernel", 45 * us).end();
    run.begin("aten::item").syncStream().work(3 * us).end().work(8 * us).end().work(5 * us);
}

/// The nth element of a list that has this name.
Json& nth(Json& list, const char* name, int count)
{
    return *std::ranges::find_if(list, [&](const Json& item) { return item["name"] == name && count-- == 0; });
}

void loseLaunch(Json& events, Json& kernel)
{
    const Json correlation = kernel["args"]["correlation"];
    kernel["args"]["External id"] = 0;
    std::erase_if(events.get_ref<Json::array_t&>(), [&](const Json& event) {
        return event["cat"] != "kernel" &&
               (member(event, "id") == correlation || member(member(event, "args"), "correlation") == correlation);
    });
}

void writeCapture(const Path& folder)
{
    for (int rank = 0; rank < 2; ++rank) {
        SyntheticRun run({.rank = rank, .worldSize = 2});
        if (rank == 0)
            run.earlierKernel("sgemm_64x64_nt", 60 * us)
                .earlierKernel("elementwise_kernel<threshold>", 20 * us)
                .earlierKernel("multi_tensor_apply_kernel", 45 * us);
        for (int step = 1; step <= 5; ++step)
            trainStep(run, step, true);
        Json device = run.deviceTrace();
        if (Json& events = device["traceEvents"]; rank == 0) {
            loseLaunch(events, nth(events, "elementwise_kernel<relu>", 4));
            loseLaunch(events, nth(events, "reduce_kernel<mean>", 2));
            nth(events, "sgemm_128x64_nn", 10)["ts"] = 0;
        }
        writeFile(folder / fmt::format("sample-host.{}.json", rank), jsonText(run.hostTrace(), 1));
        writeFile(folder / fmt::format("sample-device.{}.json", rank), jsonText(device, 1));
    }
}

void writeCycle(const Path& folder)
{
    SyntheticRun run;
    for (int step = 2; step <= 4; ++step)
        trainStep(run, step, false);
    Json linked = run.linkedTrace();
    Json& nodes = linked["nodes"];
    for (int step = 0; step < 3; ++step) {
        nth(nodes, "autograd::engine::evaluate_function: ReluBackward0", step * layers)["inter_thread_dep"] =
            nth(nodes, "aten::mse_loss", step)["id"];
        nth(nodes, "Optimizer.step#SGD.step", step)["inter_thread_dep"] =
            nth(nodes, "aten::mm", (step + 1) * 2 * layers - 1)["id"];
    }
    // One edge between the threads lands on the wrong operator, as forked workers make them do.
    nth(nodes, "aten::relu", 2 * layers - 2)["inter_thread_dep"] = nth(nodes, "aten::threshold_backward", layers)["id"];
    writeFile(folder / "sample-linked.json", jsonText(linked, 1));
}

} // namespace

void writeSample(Sample sample, const Path& folder)
{
    (sample == Sample::Capture ? writeCapture : writeCycle)(folder);
}

} // namespace tracemend
