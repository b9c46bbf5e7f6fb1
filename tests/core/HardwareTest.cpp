#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

Exports exportCase(const std::string& name, Strings options = {})
{
    options.insert(options.end(), {corpus("cases/" + name), "--target", "astra-sim", "--fix", "auto"});
    return Exports(options);
}

} // namespace

/// The machine that a simulator is told of.
class HardwareTest : public QObject {
    Q_OBJECT

private slots:
    void linksHaveTheSpeedThatTheTransfersShow_data()
    {
        QTest::addColumn<double>("gigabytesPerSecond");
        QTest::newRow("link-fit-loses-to-memory-term") << 100.0;
        QTest::newRow("batch-of-two-sends-link-fit") << 100.0;
        QTest::newRow("all-to-all-link-fit") << 400.0;
        QTest::newRow("tiny-transfers-network-fit") << 50.0; // the default
    }

    void linksHaveTheSpeedThatTheTransfersShow()
    {
        QFETCH(const double, gigabytesPerSecond);
        const Json report = exportCase(QTest::currentDataTag()).report;
        VERIFY_NEAR(report["simulator"]["network"]["bytes_per_second"], gigabytesPerSecond * 1e9, 0.1);
        VERIFY_NEAR(report["simulator"]["predicted_us"], report["step"]["measured_us"].get<double>(), 0.01);
    }

    void tinyTransfersGiveTheLatencyAndAWarning()
    {
        const Json report = exportCase("tiny-transfers-network-fit").report;
        VERIFY_NEAR(report["simulator"]["network"]["latency_us"], 12, 0.05);
        VERIFY_CONTAINS(textOf(problemOf(report, "uncertain-hardware")["message"]), "bandwidth is a default");
    }

    void tinyKernelsSayNothingOfTheMemory()
    {
        const Json report = exportCase("memory-speed-from-tiny-kernels").report;
        COMPARE(report["simulator"]["device"]["bytes_per_second"], 2e12);
        VERIFY_CONTAINS(textOf(problemOf(report, "uncertain-hardware")["message"]), "too few large kernels");
    }

    void anIndexedWriteTouchesOnlyItsRows()
    {
        const Exports plain({corpus("cases/indexed-write-counts-whole-cache")});
        std::int64_t least = std::numeric_limits<std::int64_t>::max();
        for (const ExportedNode& node : plain.ranks[0].nodes)
            least = std::min(least, integerOf(node["tensor_size"]).value_or(least));
        VERIFY_NEAR(least, 131'000, 0.02);
        VERIFY_NEAR(exportCase("indexed-write-counts-whole-cache").report["simulator"]["device"]["bytes_per_second"],
                    2e12, 0.05);
    }

    void productsCountOnceAndByTheirValues()
    {
        COMPARE(Exports({corpus("cases/fp4-product")}).report["costs"]["num_ops"], 137'438'953'472.0);
        const Exports sharded({corpus("parallel/tensor-parallel")});
        std::int64_t sum = 0;
        for (const ExportedNode& node : sharded.ranks[0].nodes)
            sum += integerOf(node["num_ops"]).value_or(0);
        COMPARE(sum, 2'883'584);
    }

    void rooflineModeGivesEachKernelItsMeasuredTime()
    {
        const Exports exports = exportCase("world-size-megatron-data-parallel");
        const Json& device = exports.report["simulator"]["device"];
        int kernels = 0;
        for (const ExportedNode& node : exports.ranks[0].nodes) {
            if (!node.onDevice() || node.type != NodeType::Compute || node.duration == 0)
                continue;
            const double seconds =
                std::max(node["num_ops"].get<double>() / device["flops_per_second"].get<double>(),
                         node["tensor_size"].get<double>() / device["bytes_per_second"].get<double>());
            VERIFY_NEAR(seconds * 1e6, static_cast<double>(node.duration), 0.001);
            ++kernels;
        }
        QVERIFY(kernels > 0);
    }

    void moreRanksPayTheFixedCostOnce()
    {
        const Json report = check(
            {corpus("cases/world-size-multiplies-fixed-latency"), "--target", "astra-sim", "--world-size", "256"});
        constexpr double stepsOfAllReduce = 2 * 255;
        VERIFY_NEAR(stepsOfAllReduce * report["simulator"]["network"]["latency_us"].get<double>(), 313, 0.03);
    }

    void dataParallelJobsChangeTheirSize()
    {
        const Strings sharded = exportCase("world-size-zero-all-gather", {"--world-size", "16"}).communication();
        QVERIFY(std::ranges::count(sharded, "all-gather 1048576") > 0);
        COMPARE(exportCase("world-size-megatron-data-parallel", {"--world-size", "8"})
                    .report["simulator"]["replay_only_us"]
                    .size(),
                8);
    }

    void twoLevelsHaveAllThatTheSimulatorNeeds()
    {
        const Scratch out;
        Strings command{"export",
                        corpus("cases/world-size-megatron-data-parallel"),
                        "-o",
                        out / "run",
                        "--target",
                        "astra-sim",
                        "--gpus-per-node",
                        "8",
                        "--json",
                        "--world-size",
                        "64"};
        COMPARE(runCli(command).status, 0);
        VERIFY_CONTAINS(readFile(out / "run.network.yml"), "npus_count: [ 8, 8 ]");
        COMPARE(parseJson(readFile(out / "run.system.json"))["all-reduce-implementation"], Strings(2, "ring"));

        out.write("run.network.yml", readFile(out / "run.network.yml") + "# mine\n");
        command.back() = "16";
        const Outcome stale = runCli(command);
        COMPARE(stale.status, 1);
        COMPARE(problemOf(stale.json(), "configuration-mismatch")["severity"], "error");
    }

    void aScaleThatWouldNotReachTheSimulatorIsRefused()
    {
        const Outcome outcome =
            runCli({"check", corpus("cases/late-rank"), "--target", "astra-sim", "--scale", ":communication=2"});
        COMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "edit the bandwidth");
    }
};

TRACEMEND_SUITE(HardwareTest)
#include "HardwareTest.moc"
