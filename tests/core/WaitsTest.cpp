#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

#include <fmt/format.h>

using namespace tracemend;
using namespace tracemend::test;

namespace {

Et etOf(const std::string& folder, std::size_t rank = 0)
{
    return Exports({corpus(folder)}).ranks.at(rank);
}

const ExportedNode& collective(const Et& et, CommType type, int nth)
{
    for (const ExportedNode& node : et.nodes) {
        if (node.type == NodeType::Collective && node["comm_type"] == type && nth-- == 0)
            return node;
    }
    throw Failure("there is no such collective");
}

} // namespace

/// Edges that follow the program, and not only the clock.
class WaitsTest : public QObject {
    Q_OBJECT

private slots:
    void waitsPassThroughAStreamThatRunsNothing()
    {
        const Et et = etOf("cases/fsdp-relay-stream");
        for (int layer = 0; layer < 4; ++layer) {
            QVERIFY(
                et.dependsOn(et.named(fmt::format("copy_out_{}", layer)), collective(et, CommType::AllGather, layer)));
            QVERIFY(
                et.dependsOn(collective(et, CommType::AllGather, layer), et.named(fmt::format("copy_in_{}", layer))));
        }
        QVERIFY(!et.dependsOn(et.named("layer_0"), collective(et, CommType::AllGather, 1)));
    }

    void fsdpWaitsInBackwardWithNoSyncEvents()
    {
        const Et et = etOf("cases/fsdp-backward-no-sync-events");
        for (int layer = 0; layer < 4; ++layer) {
            QVERIFY(
                et.dependsOn(et.named(fmt::format("copy_out_{}", layer)), collective(et, CommType::AllGather, layer)));
            const ExportedNode& reduction = collective(et, CommType::ReduceScatter, layer);
            QVERIFY(
                et.dependsOn(et.named(layer < 3 ? fmt::format("chunk_cat_{}", layer + 1) : "optimizer"), reduction));
            QVERIFY(layer == 3 || !et.dependsOn(et.named(fmt::format("layer_{}", layer + 1)), reduction));
        }
    }

    void aGraphForksAndJoins()
    {
        const Et et = etOf("cases/graph-fork-join");
        QVERIFY(et.dependsOn(et.named("join"), et.named("side_branch")));
        QVERIFY(et.dependsOn(et.named("side_branch"), et.named("gemm_a")));
        QVERIFY(!et.dependsOn(et.named("side_branch"), et.named("gemm_b")));
    }

    void aWaitRecordMeansTheCollectiveAndNotTheSend()
    {
        const Et et = etOf("cases/wait-seq-collision");
        QVERIFY(et.dependsOn(et.named("needs_allreduce"), collective(et, CommType::AllReduce, 0)));
        const auto send = std::ranges::find(et.nodes, NodeType::Send, &ExportedNode::type);
        QVERIFY(!et.dependsOn(et.named("needs_allreduce"), *send));
    }

    void aSlowedKernelKeepsWhatFollowsIt()
    {
        const std::string folder = corpus("cases/slowed-kernel-loses-wait");
        const Exports slowed({folder, "--repairs", folder + "/repairs.json"});
        const Et& et = slowed.ranks[1];
        COMPARE(et.named("gemm").duration, 5000);
        QVERIFY(et.dependsOn(collective(et, CommType::AllReduce, 0), et.named("gemm")));
        COMPARE(et.replay() - etOf("cases/slowed-kernel-loses-wait", 1).replay(), 4800);
        COMPARE(slowed.problems(), Strings{});
    }

    void aShortenedKernelGrowsNoGap()
    {
        Document document(simpleRun(1));
        const std::int64_t before = document.exported().replay();
        document.apply(makeSetTime(document.trace(), {document.find("gemm")}, std::nullopt, 60 * us));
        COMPARE(before - document.exported().replay(), 40);
    }

    void kernelsThatOverlapReplayToTheirSpan()
    {
        const Et et = etOf("cases/overlapping-kernels-in-stream");
        COMPARE(et.replay(), 141);
        COMPARE(et.named("g1").duration, 6);
        COMPARE(et.named("g1")["duration_ns"], 8000);
    }

    void workBesideAnAllReduceKeepsItsTime()
    {
        const Et et = etOf("parallel/async-overlap");
        std::int64_t inProducts = 0;
        for (const ExportedNode& node : et.nodes)
            inProducts += node.name == "aten::mm" ? node.duration : 0;
        QVERIFY2(std::abs(inProducts - 1'967'000) < 2'000, qPrintable(QString::number(inProducts)));
        const ExportedNode& first = collective(et, CommType::AllReduce, 0);
        QVERIFY(!et.dependsOn(et.named("aten::mm", 0), first));
        const auto firstToFollow = std::ranges::find_if(et.nodes, [&](const ExportedNode& node) {
            return node.name == "aten::mm" && node.measured() && et.dependsOn(node, first);
        });
        COMPARE(std::count_if(et.nodes.begin(), firstToFollow,
                              [](const ExportedNode& node) { return node.name == "aten::mm" && node.measured(); }),
                40);
    }

    void longSelfTimeAfterAChildContinuesItsOperator()
    {
        SyntheticRun run;
        run.begin("step").begin("aten::mm").op("aten::empty").work(5000 * us).end().work(2000 * us);
        const Et et = Document(run.op("aten::relu", "relu", 10 * us).end()).exported();
        const ExportedNode& rest = et.withId(et.named("aten::empty").id + 1);
        COMPARE(rest.name, "aten::mm");
        COMPARE(rest["origin"], "continued");
        QVERIFY(std::abs(rest.duration - 5001) <= 1);
        COMPARE(rest.controlDeps, std::vector{et.named("aten::mm").id});
        QVERIFY(std::abs(et.named("[gap]").duration - 2001) <= 1);
    }

    void theOptimizerWaitsForItsOwnStep()
    {
        for (const std::size_t rank : {0U, 1U}) {
            const Et et = etOf("parallel/gradient-accumulation", rank);
            const auto perStep = static_cast<int>(et.valuesOf(NodeType::Collective, "comm_size").size() / 2);
            for (const int step : {0, 1}) {
                const auto optimizer =
                    std::ranges::find_if(et.nodes, [seen = 0, step](const ExportedNode& node) mutable {
                        return node.name.starts_with("Optimizer.step") && seen++ == step;
                    });
                QVERIFY(et.dependsOn(*optimizer, collective(et, CommType::AllReduce, (step + 1) * perStep - 1)));
            }
        }
    }

    void aHostThatPollsWaitsForItsKernel()
    {
        for (const Nanos silence : {3000 * us, 6000 * us}) {
            SyntheticRun run;
            run.begin("step").op("aten::mm", "gemm", 3000 * us).work(silence + 20 * us).op("aten::view").end();
            const Et et = Document(run).exported();
            COMPARE(et.dependsOn(et.named("aten::view"), et.named("gemm")), silence == 3000 * us);
        }
    }

    void aReaderOnAnotherStreamFollowsTheWriterOfItsPart()
    {
        SyntheticRun run;
        run.op("aten::first_half", "first", 20 * us, 8).op("aten::second_half", "second", 20 * us, 9).work(200 * us);
        run.op("aten::reads_first_half", "reader", 20 * us)
            .op("aten::empty")
            .op("aten::reads_new_memory", "other", 20 * us, 10);
        Json host = run.hostTrace();
        const auto part = [](int offset) { return Json::array({Json::array({900, 901, offset, 64, 4, "cuda:0"})}); };
        recordNamed(host, "aten::first_half")["outputs"]["values"] = part(0);
        recordNamed(host, "aten::second_half")["outputs"]["values"] = part(64);
        recordNamed(host, "aten::reads_first_half")["inputs"]["values"] = part(0);
        recordNamed(host, "aten::empty")["outputs"]["values"] = part(0);
        recordNamed(host, "aten::reads_new_memory")["inputs"]["values"] = part(0);

        const Document document(host, run.deviceTrace());
        const Et et = document.exported();
        QVERIFY(et.dependsOn(et.named("reader"), et.named("first")));
        QVERIFY(!et.dependsOn(et.named("reader"), et.named("second")));
        QVERIFY(!et.dependsOn(et.named("other"), et.named("first")));
        COMPARE(document.summary().waits.tensors, 1);
    }

    void idleTimeWithNoCauseIsReported()
    {
        SyntheticRun run;
        run.op("aten::mm", "early", 1000 * us, 8).op("aten::mm", "first", 100 * us).op("aten::mm", "late", 100 * us);
        Json device = run.deviceTrace();
        Json& late = recordNamed(device, "late");
        late["ts"] = late["ts"].get<double>() + 1500;

        Document document(run.hostTrace(), device);
        COMPARE(document.problems(), Strings{"unexplained-wait 1"});
        const Problem problem = document.summary().problems[0];
        VERIFY_CONTAINS(problem.cause, "most likely waited for early");
        document.apply(problem.suggestion.repairs.at(0));
        const Et et = document.exported();
        QVERIFY(et.dependsOn(et.named("late"), et.named("early")));
        QVERIFY(std::abs(document.replay().whole.error()) < 0.01);
    }

    void aScaledAnnotationTakesAllInItAlong()
    {
        SyntheticRun run;
        run.begin("forward").op("aten::mm", 1000 * us).work(500 * us).end().op("aten::relu", "relu", 10 * us);
        Document document(run);
        const std::int64_t before = document.exported().replay();
        document.apply(makeScale({Selector::parse("forward"), 3}));
        COMPARE(document.exported().replay() - before, 2 * 1503);
        COMPARE(document.exported().named("aten::mm")["origin"], "edited");
        COMPARE(document.problems(), Strings{});
    }
};

TRACEMEND_SUITE(WaitsTest)
#include "WaitsTest.moc"
