#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Three all-reduces of 100 us, to which rank 1 comes 400 us late. Its clock is ahead by `skew`.
void writeLateRank(const Scratch& folder, Nanos skew)
{
    for (const int rank : {0, 1}) {
        SyntheticRun run({.rank = rank, .worldSize = 2});
        run.work(rank * skew).begin("step");
        for (int count = 0; count < 3; ++count) {
            run.op("aten::mm", "gemm", (rank == 1 ? 1400 : 1000) * us);
            run.communicate({{"allreduce", 4000}}, (rank == 1 ? 100 : 500) * us).waitForCommunication();
        }
        run.syncDevice().end().write(folder.path());
    }
}

} // namespace

/// All ranks, matched and run together.
class MultiRankTest : public QObject {
    Q_OBJECT

private slots:
    void waitingIsToldFromTransferWhateverTheClocks()
    {
        for (const Nanos skew : {0 * us, 300 * us, -70'000 * us}) {
            const Scratch folder;
            writeLateRank(folder, skew);
            const Json list = runCli({"collectives", folder.path(), "--json"}).json();
            COMPARE(list["collectives"].size(), 3);
            Json middle = list["collectives"][1];
            VERIFY_NEAR(middle["replayed_end_us"], middle["end_us"].get<double>(), 0.01);
            middle.erase("end_us");
            middle.erase("replayed_end_us");
            COMPARE(middle, Json{{"group", "0"},
                                 {"type", "all-reduce"},
                                 {"bytes", 4000},
                                 {"ranks", {0, 1}},
                                 {"wait_us", {400, 0}},
                                 {"last_rank", 1},
                                 {"transfer_us", 100}});

            const Json together = check({folder.path()})["together"];
            COMPARE(together["ranks"][1]["clock_shift_us"], -skew / us);
            QVERIFY(std::abs(together["replayed_us"].get<double>() - together["measured_us"].get<double>()) <= 2);
            COMPARE(together["stragglers"], Json::array({{{"rank", 1}, {"times_last", 3}, {"delay_us", 1200}}}));
            COMPARE(together["critical_transfers_us"], 300);
        }
    }

    void aScaleShowsOnlyWhereItIsCritical()
    {
        const Scratch folder;
        writeLateRank(folder, 0);
        const auto before = check({folder.path()})["together"]["replayed_us"].get<double>();
        const auto change = [&](const char* rule) {
            const Json together = check({folder.path(), "--scale", rule})["together"];
            return std::lround(together["replayed_us"].get<double>() - before);
        };
        COMPARE(change("gemm@0=1.3"), 0);
        COMPARE(change("gemm@0=2"), 3 * 600);
        COMPARE(change("gemm@1=0.5"), -3 * 400);
        COMPARE(change("nccl*Kernel*=3"), 3 * 200);
    }

    void aScaleIsSavedAndChecked()
    {
        const Scratch folder;
        const Scratch saved;
        writeLateRank(folder, 0);
        const Json first = check({folder.path(), "--scale", "gemm@0-1=2.5", "--save-repairs", saved / "scale.json"});
        COMPARE(check({folder.path(), "--repairs", saved / "scale.json"})["together"], first["together"]);
        COMPARE(problemsOf(check({folder.path(), "--scale", "gemm@2=2"})), Strings{"skipped-repair 1"});
        for (const char* wrong : {"gemm", "gemm=fast", "gemm=-1", "gemm=nan", "=2"})
            COMPARE(runCli({"check", folder.path(), "--scale", wrong}).status, 2);
    }

    void filesWithDifferentTimeBasesShareAClock()
    {
        const Json list = runCli({"collectives", corpus("cases/ranks-with-different-time-bases"), "--json"}).json();
        COMPARE(list["collectives"][0]["wait_us"], Json::array({0, 0}));
        COMPARE(list["together"]["ranks"][1]["clock_shift_us"], 0);
    }

    void ranksThatEachReceiveFirstDeadlock()
    {
        const Scratch scratch;
        const Outcome outcome =
            runCli({"export", corpus("cases/deadlock-receive-first"), "-o", scratch / "out", "--json"});
        COMPARE(outcome.status, 1);
        const Json problem = problemOf(outcome.json(), "deadlock");
        COMPARE(problem["severity"], "error");
        COMPARE(problem["locations"].size(), 4);
        COMPARE(outcome.json()["written"], Json::array());
    }

    void collectivesInAnotherOrderDeadlockTheSimulatorAlone()
    {
        const Scratch folder;
        for (const int rank : {0, 1}) {
            SyntheticRun run({.rank = rank, .worldSize = 2, .groups = {{"1", {0, 1}}}});
            run.begin("step")
                .op("aten::mm", "gemm", 10 * us)
                .communicate({{"allreduce", 4000, rank == 0 ? "0" : "1"}}, 10 * us);
            run.communicate({{"allreduce", 4000, rank == 0 ? "1" : "0"}}, 10 * us).syncDevice().end();
            // Each group has a stream of its own, in which both collectives run at once.
            Json device = run.deviceTrace();
            const Json first = recordNamed(device, "ncclDevKernel_allreduce_RING_LL", 0)["ts"];
            Json& second = recordNamed(device, "ncclDevKernel_allreduce_RING_LL", 1);
            second["tid"] = second["args"]["stream"] = 24;
            recordNamed(device, "ncclDevKernel_allreduce_RING_LL", 0)["dur"] =
                second["ts"].get<double>() + 10 - first.get<double>();
            run.write(folder.path());
            folder.write("device." + std::to_string(rank) + ".json", jsonText(device));
        }
        COMPARE(problemsOf(check({folder.path()})), Strings{});
        VERIFY_CONTAINS(textOf(problemOf(check({folder.path(), "--target", "astra-sim"}), "deadlock")["message"]),
                        "one at a time");
    }

    void recordingsOfOneMachineReplayTogetherOnOneClock()
    {
        for (const std::string folder : {"ring", "pipeline-1f1b", "fsdp", "gradient-accumulation"}) {
            const Json together = check({corpus("parallel/" + folder)})["together"];
            const double ratio = together["replayed_us"].get<double>() / together["measured_us"].get<double>();
            QVERIFY2(std::abs(ratio - 1) < 0.02, (folder + " " + std::to_string(ratio)).c_str());
            for (const Json& rank : together["ranks"])
                COMPARE(rank["clock_shift_us"], 0);
        }
    }

    void recordingsPredictEachOther_data()
    {
        QTest::addColumn<QString>("program");
        for (const char* program : {"ddp", "fsdp", "overlap", "pipeline", "mesh", "prefetch", "halo"})
            QTest::newRow(program) << program;
    }

    void recordingsPredictEachOther()
    {
        QFETCH(const QString, program);
        const std::string folder = corpus("what-if/" + program.toStdString());
        const Scratch scratch;
        for (const std::string run : {"even", "slow"})
            COMPARE(runCli({"export", folder + "/" + run, "--target", "astra-sim", "-o", scratch / run}).status, 0);
        for (const auto& [from, to] : {std::pair("even", "slow"), std::pair("slow", "even")}) {
            const Json result =
                runProgram("python3", {"-B", TRACEMEND_TESTS "/tools/predict.py", scratch / from, scratch / to}).json();
            QVERIFY2(std::abs(result["worst_error"].get<double>()) < 0.03, jsonText(result).c_str());
        }

        // How far apart the ranks begin depends on the steps before the recording, so the longest rank is the measure.
        const Json scaled = check({folder + "/even", "--scale", "work::*@1=2"});
        const Json slow = check({folder + "/slow"});
        double predicted = 0;
        double measured = 0;
        for (std::size_t rank = 0; rank < slow["ranks"].size(); ++rank) {
            predicted = std::max(predicted, scaled["together"]["ranks"][rank]["replayed_us"].get<double>());
            measured = std::max(measured, slow["ranks"][rank]["replay"]["measured_us"].get<double>());
        }
        QVERIFY2(std::abs(predicted / measured - 1) < 0.03, qPrintable(QString::number(predicted / measured)));
    }
};

TRACEMEND_SUITE(MultiRankTest)
#include "MultiRankTest.moc"
