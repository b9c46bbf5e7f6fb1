#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

Nanos startOf(const Json& event)
{
    return std::llround(event.at("ts").get<double>() * microsecond);
}

auto inCategory(const char* category)
{
    return [category](const Json& event) { return member(event, "cat") == category; };
}

} // namespace

class LinkTest : public QObject {
    Q_OBJECT

private slots:
    void operatorsLinkByRecordId()
    {
        const SyntheticRun run = simpleRun(3);
        Json device = run.deviceTrace();
        const Document document(run);
        COMPARE(document.summary().linkedHostOps, 3 * 6);
        COMPARE(document.op("aten::relu", 1).evidence, Evidence::RecordId);
        COMPARE(document.op("aten::relu", 1).start, startOf(recordNamed(device, "aten::relu", 1)));
        COMPARE(document.problems(), Strings{});
    }

    void operatorsLinkByStructureWithoutIds()
    {
        const Document withIds(simpleRun(3));
        const Document without(simpleRun(3, {.recordIds = false}));
        COMPARE(without.summary().linkedHostOps, 3 * 6);
        QVERIFY(without.op("aten::relu", 1).evidence != Evidence::RecordId);
        QVERIFY(without.exportedBytes() == withIds.exportedBytes());
    }

    void parentThatHadEndedIsNotTheParent()
    {
        // As the observer writes it while a Gloo operator is under way.
        const SyntheticRun run = simpleRun(3);
        Json host = run.hostTrace();
        const std::string first = Document(run).summary().iterations[0].iteration.name;
        const std::string next = Document(run).summary().iterations[1].iteration.name;
        recordNamed(host, next)["ctrl_deps"] = recordNamed(host, first)["id"];
        const Document document(host, run.deviceTrace());
        COMPARE(document.summary().iterations.size(), 3);
        QVERIFY(document.exportedBytes() == Document(run).exportedBytes());
    }

    void aSecondProcessRootChangesNothing()
    {
        const SyntheticRun run = simpleRun(3);
        Json host = run.hostTrace();
        Json root = recordNamed(host, "[pytorch|profiler|execution_trace|process]");
        root["id"] = 100'000;
        root["ctrl_deps"] = 100'000;
        host["nodes"].push_back(root);
        QVERIFY(Document(host, run.deviceTrace()).exportedBytes() == Document(run).exportedBytes());
    }

    void anOperatorWithNoRecordMayComeBeforeIdZero()
    {
        SyntheticRun run;
        for (const char* name : {"aten::a", "aten::b", "aten::c", "aten::d", "aten::e", "aten::f"})
            run.op(name);
        Json host = run.hostTrace();
        Json device = run.deviceTrace();
        eraseRecords(device, [](const Json& event) { return event["name"] == "aten::b"; });
        eraseRecords(host, [](const Json& node) { return node["name"] == "aten::d"; });
        recordNamed(host, "aten::e")["id"] = 0;
        COMPARE(Document(host, device).summary().hostOps, 6);
    }

    void idsThatAreOffByOneAreNotTrusted()
    {
        const SyntheticRun run = simpleRun(3);
        Json device = run.deviceTrace();
        for (Json& event : device["traceEvents"]) {
            if (const auto id = integerOf(member(member(event, "args"), "Record function id")))
                event["args"]["Record function id"] = *id + 1;
        }
        const Document document(run.hostTrace(), device);
        QVERIFY(!document.trace().findings.idsTrusted);
        QVERIFY(document.exportedBytes() == Document(run).exportedBytes());
    }

    void sequenceNumbersPickOneOfManyLikeIterations()
    {
        SyntheticRun run({.recordIds = false});
        for (int step = 0; step < 8; ++step)
            run.op("aten::mm", "gemm", 10 * us).op("aten::relu", "relu", 5 * us).op("aten::sum");
        Json host = run.hostTrace();
        Json device = run.deviceTrace();
        const Json first = recordNamed(host, "aten::mm", 5)["id"];
        const Json last = recordNamed(host, "aten::sum", 5)["id"];
        eraseRecords(host, [&](const Json& node) {
            return textOf(node["name"]).starts_with("aten::") && (node["id"] < first || node["id"] > last);
        });
        const Document document(host, device);
        COMPARE(document.op("aten::mm").start, startOf(recordNamed(device, "aten::mm", 5)));
        COMPARE(document.exported().measuredNames(true), Strings{"gemm", "relu"});
        COMPARE(document.problems(), Strings{"window-mismatch " + std::to_string(7 * (3 + 2))});
    }

    void theInnermostOperatorLaunches()
    {
        const Document document(simpleRun(1));
        COMPARE(document.parentOf("gemm"), "aten::addmm");
        COMPARE(document.op("gemm").evidence, Evidence::Correlation);
    }

    void oneGraphLaunchOwnsManyKernels()
    {
        const SyntheticRun run = SyntheticRun().op("aten::graph", "first", 10 * us).op("aten::view");
        Json device = run.deviceTrace();
        recordNamed(device, "cudaLaunchKernel")["name"] = "cudaGraphLaunch";
        Json another = recordNamed(device, "first");
        another.update({{"name", "another"}, {"ts", another["ts"].get<double>() + 11}});
        device["traceEvents"].push_back(another);
        const Document document(run.hostTrace(), device);
        COMPARE(document.parentOf("another"), "aten::graph");
        COMPARE(document.problems(), Strings{});
    }

    void aFlowStandsInForTheCallAndThenTheExternalId()
    {
        const SyntheticRun run = simpleRun(1);
        Json device = run.deviceTrace();
        eraseRecords(device, [](const Json& event) { return event["name"] == "cudaLaunchKernel"; });
        const Document byFlow(run.hostTrace(), device);
        COMPARE(byFlow.op("relu").evidence, Evidence::Flow);
        COMPARE(byFlow.parentOf("relu"), "aten::relu");

        eraseRecords(device, inCategory("ac2g"));
        const Document byId(run.hostTrace(), device);
        COMPARE(byId.op("relu").evidence, Evidence::ExternalId);
        COMPARE(byId.parentOf("relu"), "aten::relu");
        COMPARE(byId.problems(), Strings{"missing-launch 3"});
    }

    void anExternalIdOfALaterOperatorMakesNoLink()
    {
        const SyntheticRun run = simpleRun(3);
        Json device = run.deviceTrace();
        loseLaunch(device, recordNamed(device, "relu"));
        recordNamed(device, "relu")["args"]["External id"] =
            recordNamed(device, "aten::relu", 2)["args"]["External id"];
        const Document document(run.hostTrace(), device);
        COMPARE(document.parentOf("relu"), "");
        COMPARE(document.problems(), Strings{"unlinked-kernel 1"});
    }

    void aStepInTheDeviceTraceAloneIsNoProblem()
    {
        const SyntheticRun run = SyntheticRun().op("aten::mm", "gemm", 10 * us).op("aten::sum");
        Json device = run.deviceTrace();
        Json step = recordNamed(device, "aten::mm");
        step.update({{"name", "ProfilerStep#1"}, {"cat", "user_annotation"}, {"dur", 100}});
        step["ts"] = step["ts"].get<double>() - 1;
        step["args"] = {{"External id", 1}, {"Record function id", 0}};
        device["traceEvents"].push_back(step);
        const Document document(run.hostTrace(), device);
        COMPARE(document.summary().linkedHostOps, 2);
        COMPARE(document.problems(), Strings{});
    }

    void theOrderOfEventsDoesNotMatter()
    {
        for (int seed = 0; seed < 12; ++seed) {
            const SyntheticRun run = randomRun(seed);
            Json device = run.deviceTrace();
            std::ranges::shuffle(device["traceEvents"].get_ref<Json::array_t&>(), std::mt19937(seed));
            QVERIFY2(Document(run.hostTrace(), device).exportedBytes() == Document(run).exportedBytes(),
                     qPrintable(QString("seed %1").arg(seed)));
        }
    }

    void aDeviceTraceIsEnough()
    {
        const SyntheticRun run = simpleRun(2);
        const Document alone(run.deviceTrace());
        const Et pair = Document(run).exported();
        COMPARE(alone.problems(), Strings{});
        COMPARE(alone.exported().measuredNames(false), pair.measuredNames(false));
        COMPARE(alone.exported().measuredNames(true), pair.measuredNames(true));
        COMPARE(alone.exported().replay(), pair.replay());
    }

    void aHostTraceAloneIsAGraphWithNoTimes()
    {
        const Document document(simpleRun(2).hostTrace());
        const Et et = document.exported();
        COMPARE(document.problems(), Strings{});
        COMPARE(et.named("aten::relu")["origin"], "untimed");
        QVERIFY(et.dependsOn(et.named("aten::relu"), et.named("aten::addmm")));
        COMPARE(et.replay(), 0);
    }

    void deepNestingLinks()
    {
        constexpr int depth = 5'000;
        SyntheticRun run({.recordIds = false});
        for (int level = 0; level < depth; ++level)
            run.begin("aten::nest");
        run.launch("innermost", 10 * us);
        for (int level = 0; level < depth; ++level)
            run.end();
        const Document document(run);
        COMPARE(document.summary().linkedHostOps, depth);
        COMPARE(document.problems(), Strings{});
    }
};

TRACEMEND_SUITE(LinkTest)
#include "LinkTest.moc"
