// Measures what neither program shows by itself, and prints it in milliseconds.

#include "core/base/Json.h"
#include "core/diagnose/Dump.h"
#include "core/present/Document.h"
#include "tests/bench/Stopwatch.h"

#include <simdjson.h>

#include <iostream>
#include <thread>

using namespace tracemend;

namespace {

Document open(const Inputs& inputs, Progress& progress)
{
    return advance(newDocument(inputs), {}, {inputs.ranks.front().rank}, progress);
}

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

double slowestDump(const Inputs& inputs)
{
    Progress progress;
    const Document document = open(inputs, progress);
    const Model& model = document.ranks.front().scene->model();
    double slowest = 0;
    for (std::uint64_t nth = 1; nth <= 50; ++nth) {
        const auto op = static_cast<OpIndex>(nth * 2'654'435'761 % model.state.ops.size()); // far from the one before
        slowest = std::max(slowest, millisecondsOf([&] { dumpOp(model, op, {}, edgesAround(model.graph, op)); }));
    }
    return slowest;
}

/// Until the work has stopped and its memory is free. The later moments fall into linking and building the graph.
double slowestCancel(const Inputs& inputs)
{
    Progress unstopped;
    std::optional<Document> document;
    const double whole = millisecondsOf([&] { document = open(inputs, unstopped); });
    document.reset();
    double slowest = 0;
    for (const double share : {0.1, 0.7, 0.78, 0.86, 0.94}) {
        Progress progress;
        std::thread work([&] {
            try {
                open(inputs, progress);
            } catch (const Cancelled&) {
                return;
            }
        });
        std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(whole * share));
        progress.cancel();
        slowest = std::max(slowest, millisecondsOf([&] { work.join(); }));
    }
    return slowest;
}

} // namespace

int main(int argc, char** argv)
{
    const std::map<std::string, double (*)(const Inputs&)> measures = {
        {"parse", parseBare}, {"dump", slowestDump}, {"cancel", slowestCancel}};
    if (argc != 3 || !measures.contains(argv[1])) {
        std::cerr << "usage: core-bench parse|dump|cancel INPUT\n";
        return 2;
    }
    std::cout << measures.at(argv[1])(findInputs(std::vector<Path>{argv[2]})) << '\n';
}
