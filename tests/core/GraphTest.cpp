#include "core/graph/Neighbours.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// By how much an op may seem to start before the end of the kernel that it waited for.
constexpr Nanos clockPrecision = 2 * us;

/// The origin of the edge of a kind that leaves an op, or "none".
std::string edgeFrom(const Document& document, std::string_view name, EdgeKind kind)
{
    const Graph& graph = document.model().graph;
    const NodeIndex from = graph.nodeOf[document.find(name)];
    for (const NodeEdge& edge : edgesOutOf(graph, std::span(&from, 1), false)) {
        if (edge.kind == kind)
            return describe(edge.origin);
    }
    return "none";
}

void addRecordedAndInferred()
{
    QTest::addColumn<bool>("syncEvents");
    QTest::newRow("recorded") << true;
    QTest::newRow("inferred") << false;
}

void addSeeds()
{
    QTest::addColumn<int>("seed");
    for (int seed = 0; seed < std::max(60, qEnvironmentVariableIntValue("TRACEMEND_SEEDS")); ++seed)
        QTest::addRow("%d", seed) << seed;
}

std::size_t countOf(const Json& deviceTrace, const Strings& categories)
{
    return static_cast<std::size_t>(std::ranges::count_if(deviceTrace["traceEvents"], [&](const Json& event) {
        return std::ranges::count(categories, textOf(event["cat"])) > 0;
    }));
}

} // namespace

class GraphTest : public QObject {
    Q_OBJECT

private slots:
    void callsLaunchesAndOrderAreEdges()
    {
        const Et et = Document(simpleRun(1)).exported();
        COMPARE(et.named("aten::addmm").controlDeps, std::vector{et.named("aten::linear").id});
        COMPARE(et.named("gemm").controlDeps, std::vector{et.named("aten::addmm").id});
        QVERIFY(et.dependsOn(et.named("aten::relu"), et.named("aten::addmm")));
        QVERIFY(et.dependsOn(et.named("relu"), et.named("gemm")));
        QVERIFY(!et.dependsOn(et.named("aten::relu"), et.named("gemm")));
    }

    void aStreamWaitIsAnEdge_data() { addRecordedAndInferred(); }
    void aStreamWaitIsAnEdge()
    {
        QFETCH(const bool, syncEvents);
        SyntheticRun run({.syncEvents = syncEvents});
        run.op("aten::mm", "producer", 500 * us, 7).streamWait(8, 7).op("aten::add", "consumer", 50 * us, 8);
        run.op("aten::mul", "bystander", 50 * us, 9);
        const Document document(run);
        const Et et = document.exported();
        COMPARE(edgeFrom(document, "producer", EdgeKind::StreamWait), QTest::currentDataTag());
        QVERIFY(et.dependsOn(et.named("consumer"), et.named("producer")));
        QVERIFY(!et.dependsOn(et.named("bystander"), et.named("producer")));
    }

    void waitingForTheDeviceIsNoDuration_data() { addRecordedAndInferred(); }
    void waitingForTheDeviceIsNoDuration()
    {
        QFETCH(const bool, syncEvents);
        SyntheticRun run({.syncEvents = syncEvents});
        run.op("aten::mm", "gemm", 5000 * us).begin("aten::item").syncStream().end().op("aten::view");
        const Document document(run);
        const Et et = document.exported();
        COMPARE(edgeFrom(document, "gemm", EdgeKind::HostWait), QTest::currentDataTag());
        QVERIFY(et.dependsOn(et.named("aten::view"), et.named("gemm")));
        QVERIFY(et.replay() > 5000);
        QVERIFY(et.replay(true) < 100);
    }

    void theBackwardThreadIsHandedOffToAndBack()
    {
        SyntheticRun run;
        run.begin("ProfilerStep#0").op("aten::forward", 100 * us).onThread(2).work(30 * us);
        run.begin("autograd::engine::evaluate_function: MmBackward0").op("aten::backward", 900 * us).end();
        run.onThread(1).work(30 * us).op("aten::update").end();
        const Et et = Document(run).exported();
        QVERIFY(et.dependsOn(et.named("aten::backward"), et.named("aten::forward")));
        QVERIFY(et.dependsOn(et.named("aten::update"), et.named("aten::backward")));
        QVERIFY(et.named("ProfilerStep#0").duration < 100);
    }

    void aCollectiveFollowsWhatFeedsItEvenWhereTimingDoesNotTell()
    {
        SyntheticRun run({.worldSize = 1});
        run.op("aten::mm", "gradient", 10 * us).work(500 * us).communicate({{"allreduce", 4096}}, 10 * us);
        run.work(500 * us).waitForCommunication().op("aten::add", "update", 10 * us);
        const Et et = Document(run).exported();
        const ExportedNode& collective = et.named("ncclDevKernel_allreduce_RING_LL");
        QVERIFY(et.dependsOn(collective, et.named("gradient")));
        QVERIFY(et.dependsOn(et.named("update"), collective));
    }

    void untracedHostTimeIsAGap()
    {
        const Et et = Document(SyntheticRun().op("aten::a").work(700 * us).op("aten::b")).exported();
        const ExportedNode& first = et.named("aten::a");
        COMPARE(et.named("[gap]")["origin"], "gap");
        COMPARE(et.named("[gap]").duration, et.named("aten::b").start - first.start - first.duration);
    }

    void durationsCarryTheirRemainder()
    {
        SyntheticRun run;
        for (int count = 0; count < 1000; ++count)
            run.op("aten::add", "tiny", 900);
        std::int64_t total = 0;
        for (const Et et = Document(run).exported(); const ExportedNode& node : et.nodes)
            total += node.name == "tiny" ? node.duration : 0;
        COMPARE(total, 900);
    }

    void anIterationKeepsKernelsThatRunAfterIt()
    {
        SyntheticRun run;
        run.begin("epoch");
        for (const std::string step : {"0", "1", "2"})
            run.begin("ProfilerStep#" + step).op("aten::mm", "gemm" + step, 1000 * us).end();
        Document document(run.end());
        document.apply(makeTrim({.iterations = {{1, 1}}}));
        const Et et = document.exported();
        COMPARE(et.measuredNames(false), Strings{"ProfilerStep#1", "aten::mm"});
        COMPARE(et.measuredNames(true), Strings{"gemm1"});
        COMPARE(et.named("epoch")["origin"], "placeholder");
        QVERIFY(et.dependsOn(et.named("gemm1"), et.named("[backlog]")));
    }

    void theOptimizerStepClosesAnIteration()
    {
        SyntheticRun run;
        for (const std::string step : {"0", "1", "2"})
            run.op("aten::forward" + step).begin("Optimizer.step#SGD.step").op("aten::update" + step).end();
        Document document(run);
        COMPARE(document.summary().iterations.size(), 3);
        document.apply(makeTrim({.iterations = {{1, 1}}}));
        COMPARE(document.exported().measuredNames(false),
                Strings{"aten::forward1", "Optimizer.step#SGD.step", "aten::update1"});
    }

    void aRandomRunReplaysItsTrueSchedule_data() { addSeeds(); }
    void aRandomRunReplaysItsTrueSchedule()
    {
        QFETCH(const int, seed);
        const SyntheticRun run = randomRun(seed);
        const Document document(run);
        const Et et = document.exported();
        COMPARE(document.problems(), Strings{});
        COMPARE(et.faults(), Strings{});
        COMPARE(et.measuredNames(false).size(), countOf(run.deviceTrace(), {"cpu_op", "user_annotation"}));
        COMPARE(et.measuredNames(true).size(), countOf(run.deviceTrace(), {"kernel", "gpu_memcpy"}));

        for (const ExportedNode& node : et.nodes) {
            for (const std::uint64_t id : node.measured() ? node.dataDeps : std::vector<std::uint64_t>()) {
                const ExportedNode& before = et.withId(id);
                const Nanos busy = before.onDevice() && before.measured() ? before["duration_ns"].get<Nanos>() : 0;
                QVERIFY2(integerOf(before["start_ns"]).value_or(0) + busy <=
                             node["start_ns"].get<Nanos>() + (before.onDevice() ? clockPrecision : 0),
                         (node.name + " starts before " + before.name).c_str());
            }
        }
        const Nanos truth = run.endTime() - SyntheticRun::startTime;
        COMPARE(document.summary().timing.measured, truth);
        QVERIFY2(std::abs(et.replay() * us - truth) <= truth / 50,
                 qPrintable(QString("%1 us against %2").arg(et.replay()).arg(truth / us)));
        QVERIFY(std::abs(document.summary().timing.replayed - truth) <= truth / 50);
    }

    void iterationsShareOutARandomRun_data() { addSeeds(); }
    void iterationsShareOutARandomRun()
    {
        QFETCH(const int, seed);
        Document document(randomRun(seed));
        const Et whole = document.exported();
        Strings operators;
        Strings kernels;
        for (Index iteration = 0; iteration < 3; ++iteration) {
            document.apply(makeTrim({.iterations = {{iteration, iteration}}}));
            const Et et = document.exported();
            const RankCounts& counts = document.summary().counts;
            COMPARE(document.problems(), Strings{});
            COMPARE(et.faults(), Strings{});
            COMPARE(counts.operators.read, whole.measuredNames(false).size());
            COMPARE(counts.deviceOps.read, whole.measuredNames(true).size());
            COMPARE(counts.operators.exported, et.measuredNames(false).size());
            COMPARE(counts.deviceOps.exported, et.measuredNames(true).size());
            std::ranges::copy(et.measuredNames(false), std::back_inserter(operators));
            std::ranges::copy(et.measuredNames(true), std::back_inserter(kernels));
        }
        COMPARE(operators, whole.measuredNames(false));
        COMPARE(kernels, whole.measuredNames(true));
    }
};

TRACEMEND_SUITE(GraphTest)
#include "GraphTest.moc"
