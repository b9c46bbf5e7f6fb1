#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Five steps, each of 1 ms on the host and 4 ms on the device. Nothing synchronizes, so the host runs ever further
/// ahead.
void writeDeviceBoundRun(const Scratch& folder)
{
    SyntheticRun run;
    for (int step = 0; step < 5; ++step)
        run.begin("ProfilerStep#" + std::to_string(step))
            .op("aten::mm", "gemm", 4000 * us)
            .op("aten::view", 1000 * us)
            .end();
    run.write(folder.path());
}

} // namespace

/// Step times, and what is predicted of them.
class StepTest : public QObject {
    Q_OBJECT

private slots:
    void aStepLastsAsLongAsItsDeviceWork()
    {
        const Scratch folder;
        writeDeviceBoundRun(folder);
        const Json report = check({folder.path()});
        for (const Json& iteration : report["ranks"][0]["iterations"])
            VERIFY_NEAR(iteration["replay"]["measured_us"], 4000, 0.01);
        VERIFY_NEAR(report["step"]["predicted_us"], 4000, 0.01);
        COMPARE(check({folder.path(), "--iterations", "3"})["step"]["each_us"],
                Json::array({report["step"]["each_us"][3]}));
    }

    void earlierWorkThatWasNotRecordedIsNoPartOfTheStep()
    {
        SyntheticRun run;
        run.earlierKernel("earlier", 50'000 * us).begin("ProfilerStep#0").op("aten::mm", "gemm", 4000 * us).end();
        Json device = run.deviceTrace();
        eraseRecords(device, [](const Json& event) { return member(event, "name") == "earlier"; });
        const Scratch folder;
        const Json step = check({folder.write("device.json", jsonText(device))})["step"];
        VERIFY_NEAR(step["measured_us"], 4000, 0.01);
        VERIFY_NEAR(step["if_twice_as_fast_us"]["compute"], 2000, 0.01);
    }

    void aFasterDeviceHelpsUntilTheHostBindsTheStep()
    {
        const Scratch folder;
        writeDeviceBoundRun(folder);
        const auto predicted = [&](const char* scale) {
            return check({folder.path(), "--scale", scale})["step"]["predicted_us"];
        };
        VERIFY_NEAR(predicted(":compute=0.5"), 2000, 0.03);
        VERIFY_NEAR(predicted(":compute=0.05"), 1000, 0.03);
        VERIFY_NEAR(predicted(":host=0.5"), 4000, 0.03);
        VERIFY_NEAR(predicted(":host=8"), 8000, 0.05);
    }

    void casesPredictTheirChangedRun_data()
    {
        QTest::addColumn<QString>("scale");
        QTest::addColumn<double>("micros");
        QTest::newRow("relay-joins-two-communicators") << "nccl*Kernel*=4" << 5769.0;
        QTest::newRow("event-sync-after-collective") << "nccl*=0.1" << 2633.0;
        QTest::newRow("small-pageable-copy") << "gemm=4" << 3400.0;
        QTest::newRow("batch-p2p-false-wait") << "nccl*Kernel*=100" << 4149.0;
        QTest::newRow("late-rank") << "nccl*=2" << 15890.0;
    }

    void casesPredictTheirChangedRun()
    {
        QFETCH(const QString, scale);
        QFETCH(const double, micros);
        const Json report =
            check({corpus(std::string("cases/") + QTest::currentDataTag()), "--scale", scale.toStdString()});
        const Json& run = report["together"].is_null() ? report["ranks"][0]["replay"] : report["together"];
        VERIFY_NEAR(run["replayed_us"], micros, 0.02);
    }

    void aScaleChangesTheTransferAndNotTheWaiting()
    {
        const Exports exports({corpus("cases/late-rank"), "--scale", "nccl*=2"});
        const auto collective = std::ranges::find(exports.ranks[0].nodes, NodeType::Collective, &ExportedNode::type);
        COMPARE(collective->duration, 2000 + 2 * 200);
    }

    void earlierKernelsAreNotOfTheFirstStep()
    {
        COMPARE(rankReport("cases/iteration-counts-earlier-kernels")["iterations"][0]["device_ops"], 3);
    }

    void aSimulationBeginsWhereItsStepDoes()
    {
        const Scratch folder;
        writeDeviceBoundRun(folder);
        for (const int times : {1, 3}) {
            const Exports exports({folder.path(), "--iterations", "3", "--target", "astra-sim", "--fill-ranks",
                                   "--repeat", std::to_string(times)});
            VERIFY_NEAR(exports.report["simulator"]["predicted_us"], 4000.0 * times, 0.01);
            VERIFY_NEAR(exports.ranks[0].replay(), 4000.0 * times, 0.01);
            COMPARE(exports.ranks[0].faults(), Strings{});
        }
    }
};

TRACEMEND_SUITE(StepTest)
#include "StepTest.moc"
