#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Predictions.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Three steps of 1 ms in `aten::view` and then a kernel that the host waits for. The last step's is twice as long.
void writeSynchronousRun(const Scratch& folder, const std::string& kernel, Nanos duration)
{
    SyntheticRun run;
    for (int step = 0; step < 3; ++step)
        run.begin("ProfilerStep#" + std::to_string(step))
            .op("aten::view", 1000 * us)
            .op("aten::mm", kernel, step == 2 ? 2 * duration : duration)
            .syncDevice()
            .end();
    run.write(folder.path());
}

double sumOfParts(const Json& rank)
{
    return rank["compute_us"].get<double>() + rank["transfer_us"].get<double>() + rank["waiting_us"].get<double>() +
           rank["idle_us"].get<double>();
}

} // namespace

/// Why a step takes its time, what would help, and what has changed.
class DiffTest : public QObject {
    Q_OBJECT

private slots:
    void thePartsAddUpToTheStep()
    {
        for (const char* job : {"cases/late-rank", "cases/fsdp-relay-stream", "parallel/fsdp", "recorded/clean",
                                "what-if/pipeline/slow"}) {
            const Json step = check({corpus(job)})["step"];
            QVERIFY(!step["ranks"].empty());
            for (const Json& rank : step["ranks"]) {
                VERIFY_NEAR(sumOfParts(rank), step["measured_us"].get<double>(), 1e-9);
                QVERIFY(rank["idle_us"] >= 0);
            }
        }
    }

    void aRankThatWaitsIsToldFromOneThatIsLate()
    {
        const Json step = check({corpus("cases/late-rank")})["step"];
        VERIFY_NEAR(step["ranks"][0]["waiting_us"], 2000, 0.01);
        VERIFY_NEAR(step["ranks"][0]["transfer_us"], 200, 0.01);
        COMPARE(step["ranks"][1]["waiting_us"], 0);
        VERIFY_CONTAINS(textOf(step["verdict"]), "Rank 1's device binds the step");
    }

    void theVerdictNamesTheHostOrTheDevice()
    {
        for (const auto& [duration, cause] : {std::pair(100 * us, "The host binds"), {9000 * us, "The device binds"}}) {
            const Scratch folder;
            writeSynchronousRun(folder, "gemm", duration);
            VERIFY_CONTAINS(runCli({"check", folder.path()}).out, cause);
        }
    }

    void theVerdictAddsTheHostWhereItsPartIsLarge()
    {
        // The host takes 1 ms of a mean step of 3 ms, and then of one of 13 ms.
        for (const auto& [duration, addsHost] : {std::pair(1500 * us, true), {9000 * us, false}}) {
            const Scratch folder;
            writeSynchronousRun(folder, "gemm", duration);
            const std::string verdict = textOf(check({folder.path()})["step"]["verdict"]);
            VERIFY_CONTAINS(verdict, "The device binds");
            COMPARE(verdict.find("The host also leaves the device idle for 1.") != std::string::npos, addsHost);
        }
    }

    void twiceAsFastIsWhatAScaleOfAHalfPredicts()
    {
        for (const char* job : {"cases/late-rank", "cases/event-sync-after-collective", "what-if/overlap/even"}) {
            const Json faster = check({corpus(job)})["step"]["if_twice_as_fast_us"];
            for (const std::string kind : {"host", "communication"})
                VERIFY_NEAR(faster[kind],
                            check({corpus(job), "--scale", ':' + kind + "=0.5"})["step"]["predicted_us"].get<double>(),
                            0.01);
        }
        const std::string job = corpus("cases/late-rank");
        VERIFY_NEAR(check({job})["step"]["if_twice_as_fast_us"]["compute"],
                    check({job, "--scale", ":compute=0.5"})["step"]["predicted_us"].get<double>(), 0.01);
    }

    void kernelsOfTwoGpusCompareUnderTheirLaunchers()
    {
        const Scratch first;
        const Scratch other;
        writeSynchronousRun(first, "sgemm", 3000 * us);
        writeSynchronousRun(other, "Cijk_Ailk", 5000 * us);
        const Json comparison = runCli({"diff", first.path(), other.path(), "--iterations", "0", "--json"}).json();
        const Json& largest = comparison["operators"][0];
        COMPARE(largest["name"], "aten::mm");
        COMPARE(largest["count"], std::vector{1, 1});
        COMPARE(largest["device_us"], std::vector{3000, 5000});
        VERIFY_NEAR(comparison["step_us"][1], comparison["step_us"][0].get<double>() + 2000, 0.001);
    }

    void twoIterationsOfOneRunCompare()
    {
        const Scratch folder;
        writeSynchronousRun(folder, "gemm", 3000 * us);
        const Json comparison =
            runCli({"diff", folder.path(), "--iterations", "0-1", "--with-iterations", "2", "--json"}).json();
        COMPARE(comparison["operators"][0]["device_us"], std::vector{3000, 6000});
        // Waiting for the device is no one's self time.
        for (const Json& row : comparison["operators"]) {
            const double beyondOwnWork = row["host_us"][1].get<double>() - (row["name"] == "aten::view" ? 1000 : 0);
            QVERIFY2(beyondOwnWork >= 0 && beyondOwnWork < 50, jsonText(row).c_str());
        }
    }

    void aPredictedTimelineIsPossible_data()
    {
        QTest::addColumn<QString>("scale");
        QTest::newRow("cases/late-rank") << ":compute@1";
        QTest::newRow("cases/fsdp-relay-stream") << ":communication";
        QTest::newRow("cases/event-sync-after-collective") << ":host";
        QTest::newRow("what-if/mesh/slow") << "work::*@1";
    }

    void aPredictedTimelineIsPossible()
    {
        QFETCH(const QString, scale);
        for (const double factor : {0.25, 3.0})
            COMPARE(
                findFaultsOfPrediction(corpus(QTest::currentDataTag()), {Selector::parse(scale.toStdString()), factor}),
                Strings{});
    }

    void aPredictedRunEndsItsCollectivesWhereTheRealOneDoes_data()
    {
        QTest::addColumn<int>("unused");
        // In the slow run of `mesh`, two ranks begin 280 ms ahead. The steps before the recording decided that.
        for (const char* program : {"ddp", "fsdp", "halo", "overlap", "pipeline", "prefetch"})
            QTest::newRow(program) << 0;
    }

    void aPredictedRunEndsItsCollectivesWhereTheRealOneDoes()
    {
        const std::string program = corpus(std::string("what-if/") + QTest::currentDataTag());
        if (!std::filesystem::exists(program))
            QSKIP("the corpus is not there");
        const Json predicted = runCli({"collectives", program + "/even", "--scale", "work::*@1=2", "--json"}).json();
        const Json real = runCli({"collectives", program + "/slow", "--json"}).json();
        const auto endsOf = [](const Json& list, const char* key) {
            std::vector<double> ends;
            for (const Json& collective : list["collectives"])
                ends.push_back(collective[key]);
            std::ranges::sort(ends);
            return ends;
        };
        const std::vector<double> predictedEnds = endsOf(predicted, "replayed_end_us");
        const std::vector<double> realEnds = endsOf(real, "end_us");
        COMPARE(predictedEnds.size(), realEnds.size());
        for (std::size_t at = 0; at < realEnds.size(); ++at) {
            const double error = (predictedEnds[at] - realEnds[at]) / real["together"]["measured_us"].get<double>();
            QVERIFY2(std::abs(error) < 0.03, fmt::format("collective {} is off by {:.1f}%", at, 100 * error).c_str());
        }
    }
};

TRACEMEND_SUITE(DiffTest)
#include "DiffTest.moc"
