#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"

#include <QRegularExpression>

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Copies a job's device traces with their NCCL kernels renamed, and with no record or metadata of any collective.
/// Returns the time of each renamed kernel on all ranks.
std::map<std::string, double> writeDisguised(const std::string& job, const Scratch& folder)
{
    static const QRegularExpression telling(
        "nccl|c10d|record_param|all.?(to|2).?all|all_?reduce|all_?gather|reduce_?scatter",
        QRegularExpression::CaseInsensitiveOption);
    std::map<std::string, std::string> newNames;
    std::map<std::string, double> times;
    for (const std::string& path : filesOf(corpus(job), "worker")) {
        Json trace = parseJson(runProgram("gzip", {"-dc", path}).out);
        Json events = Json::array();
        for (Json& event : trace["traceEvents"]) {
            const std::string name = textOf(member(event, "name"));
            const bool tells = telling.match(name.c_str()).hasMatch();
            if (tells && member(event, "cat") != "kernel")
                continue;
            if (tells) {
                event["name"] = newNames.try_emplace(name, "kernel" + std::to_string(newNames.size())).first->second;
                event["args"] = {{"correlation", event["args"]["correlation"]}, {"stream", event["args"]["stream"]}};
                times[event["name"]] += event["dur"].get<double>();
            }
            events.push_back(std::move(event));
        }
        trace["traceEvents"] = std::move(events);
        folder.write(Path(path).stem().string(), jsonText(trace));
    }
    return times;
}

} // namespace

/// The figures of other people's real GPU jobs.
class GpuJobsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { requireCorpus(); }

    void stepsTakeTheirTime_data()
    {
        QTest::addColumn<std::vector<double>>("milliseconds");
        QTest::newRow("nanogpt-8-ranks") << std::vector{36.6, 48.3, 42.7, 41.1};
        QTest::newRow("dlrm-8-ranks") << std::vector{13.3};
        QTest::newRow("device-only/host-runs-ahead.json.gz") << std::vector{22.4, 22.9, 22.9, 22.8, 22.8};
    }

    void stepsTakeTheirTime()
    {
        QFETCH(const std::vector<double>, milliseconds);
        const Json step = check({corpus(std::string("public/") + QTest::currentDataTag())})["step"];
        COMPARE(step["each_us"].size(), milliseconds.size());
        for (std::size_t at = 0; at < milliseconds.size(); ++at)
            VERIFY_NEAR(step["each_us"][at], milliseconds[at] * 1000, 0.02);
        VERIFY_NEAR(step["predicted_us"], step["measured_us"].get<double>(), 0.03);
    }

    void aFasterDeviceLeavesTheHostsTime()
    {
        const std::string trace = corpus("public/device-only/host-runs-ahead.json.gz");
        VERIFY_NEAR(check({trace, "--scale", ":compute=0.5"})["step"]["predicted_us"], 11'400, 0.03);
        VERIFY_NEAR(check({trace, "--scale", ":compute=0.05"})["step"]["predicted_us"], 7'300, 0.05);
    }

    void disguisedCollectivesAreFoundByTiming_data()
    {
        QTest::addColumn<int>("unused");
        QTest::newRow("dlrm-8-ranks") << 0;
        QTest::newRow("torchrec-4-ranks/even") << 0;
    }

    void disguisedCollectivesAreFoundByTiming()
    {
        const Scratch folder;
        const auto times = writeDisguised(std::string("public/") + QTest::currentDataTag(), folder);
        const Json rank = check({folder.path()})["ranks"][0];
        COMPARE(std::ranges::count(kindsOf(rank), "possible-communication"), times.size());
        QVERIFY(!times.empty());
        for (const auto& [name, time] : times)
            VERIFY_CONTAINS(jsonText(rank["problems"]), name + " may be communication");
    }

    void theVerdictNamesWhatBindsTheStep()
    {
        const auto verdictOn = [](const std::string& job) {
            return textOf(check({corpus("public/" + job)})["step"]["verdict"]);
        };
        VERIFY_CONTAINS(verdictOn("torchrec-4-ranks/straggler"), "Rank 2's host binds");
        VERIFY_CONTAINS(verdictOn("torchrec-4-ranks/even"), "The host also leaves the device idle for 97.");
        VERIFY_CONTAINS(verdictOn("nanogpt-8-ranks"), "Rank 1's host binds");
        VERIFY_CONTAINS(verdictOn("device-only/host-runs-ahead.json.gz"), "The device binds");
    }

    void aDiffShowsWhereTheStragglersTimeWent()
    {
        const std::string runs = corpus("public/torchrec-4-ranks/");
        const Json largest =
            runCli({"diff", runs + "even", runs + "straggler", "--rank", "2", "--json"}).json()["operators"][0];
        COMPARE(largest["name"], "# running sparse arch");
        VERIFY_NEAR(largest["host_us"][1], 1e6, 0.01);
    }

    void tritonsAllToAllsAreFoundByName()
    {
        const Strings problems = problemsOf(rankReport("public/device-only/triton-all-to-all.json.gz"));
        COMPARE(std::ranges::count(problems, "possible-communication 10"), 2);
    }

    void ascendHasItsAllReduces()
    {
        const Exports exports({corpus("public/ascend-2-ranks")});
        COMPARE(exports.ranks[0].valuesOf(NodeType::Collective, "comm_size"),
                std::vector{16'388'000, 67'125'248, 151'011'328, 9'878'784});
        QVERIFY(std::ranges::count(kindsOf(exports.report["ranks"][0]), "unread-events") == 1);
    }

    void aSimulatedStepIsTheMeasuredOne_data()
    {
        QTest::addColumn<QString>("iteration");
        QTest::newRow("dlrm-8-ranks") << "0";
        QTest::newRow("megatron-tp2") << "0";
        QTest::newRow("device-only/host-runs-ahead.json.gz") << "3";
    }

    /// With TRACEMEND_SIMULATORS naming the folder of ASTRA-sim's programs, it also runs the printed command.
    void aSimulatedStepIsTheMeasuredOne()
    {
        QFETCH(const QString, iteration);
        const Scratch out;
        const Json report =
            runCli({"export", corpus(std::string("public/") + QTest::currentDataTag()), "--iterations",
                    iteration.toStdString(), "--target", "astra-sim", "--fix", "auto", "--json", "-o", out / "run"})
                .json();
        const double predicted = report["simulator"]["predicted_us"];
        VERIFY_NEAR(predicted, report["step"]["measured_us"].get<double>(), 0.03);

        const std::string programs = qEnvironmentVariable("TRACEMEND_SIMULATORS").toStdString();
        if (programs.empty())
            return;
        const Outcome run = runProgram(
            "sh", {"-c", "cd " + out.path() + " && " + programs + '/' + textOf(report["simulator"]["command"])});
        double slowest = 0;
        for (auto each = QRegularExpression(R"(finished, (\d+) cycles)").globalMatch(run.out.c_str()); each.hasNext();)
            slowest = std::max(slowest, each.next().captured(1).toDouble() / 1000);
        VERIFY_NEAR(slowest, predicted, 0.01);
    }
};

TRACEMEND_SUITE(GpuJobsTest)
#include "GpuJobsTest.moc"
