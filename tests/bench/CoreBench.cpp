// Measures what neither program shows by itself, and prints it in milliseconds.

#include "core/base/Json.h"
#include "core/job/Analysis.h"
#include "core/present/CaptureCheck.h"
#include "tests/bench/Stopwatch.h"

#include <simdjson.h>

#include <iostream>
#include <thread>

using namespace tracemend;

namespace {

/// The limit for any reader: on one core, with the text in memory, find each record and read nothing of it.
double parseBare(const Inputs& inputs)
{
    double sum = 0;
    for (const Path& path : inputs.paths()) {
        const simdjson::padded_string text = simdjson::padded_string::load(path.string());
        simdjson::ondemand::parser parser;
        const auto pass = [&] {
            simdjson::ondemand::document document = parser.iterate(text);
            const char* list = path == inputs.ranks.front().host->path ? "nodes" : "traceEvents";
            simdjson::ondemand::array records = document[list].get_array();
            if (records.count_elements().value() == 0)
                throw Failure(path.string() + " has no record");
        };
        sum += std::min(millisecondsOf(pass), millisecondsOf(pass));
    }
    return sum;
}

/// Until the work has stopped and its memory is free. Most moments are late, in linking and in building the graph.
double slowestStop(const std::function<void(Progress&)>& work)
{
    Progress unstopped;
    const double whole = millisecondsOf([&] { work(unstopped); });
    double slowest = 0;
    for (const double share : {0.1, 0.62, 0.7, 0.78, 0.86, 0.94}) {
        Progress progress;
        std::thread thread([&] {
            try {
                work(progress);
            } catch (const Cancelled&) {
                return;
            }
        });
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(whole * share));
        progress.cancel();
        slowest = std::max(slowest, millisecondsOf([&] { thread.join(); }));
    }
    return slowest;
}

/// Of a whole reading, which is the longest work there is.
double cancelLoad(const Inputs& inputs)
{
    return slowestStop([&](Progress& progress) { checkCapture(inputs, {}, progress); });
}

/// The first operator of the first iteration is made to wait for the last device op.
double cancelCycle(const Inputs& inputs)
{
    Progress unstopped;
    RepairsFile noRepairs;
    const AnalysisPtr whole = openRank(inputs.ranks.front(), noRepairs, {.replay = false}, unstopped);
    const Model& model = *whole->model;
    const OpEdge edge(model.schedule->byLaunch.back()->op, model.iterations->list.front().mark);
    const Repair repair = makeEdgeRepair<action::AddDependency>(*model.trace, {edge});
    return slowestStop([&](Progress& progress) {
        RepairsFile repairs{{}, {repair}};
        openRank(inputs.ranks.front(), repairs, {.earlier = whole}, progress);
    });
}

} // namespace

int main(int argc, char** argv)
{
    const std::map<std::string, double (*)(const Inputs&)> measures = {
        {"parse", parseBare}, {"cancel", cancelLoad}, {"cancel-cycle", cancelCycle}};
    if (argc != 3 || !measures.contains(argv[1])) {
        std::cerr << "usage: core-bench parse|cancel|cancel-cycle INPUT\n";
        return 2;
    }
    std::cout << measures.at(argv[1])(findInputs(std::vector<Path>{argv[2]})) << '\n';
}
