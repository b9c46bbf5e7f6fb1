#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

class DiagnoseTest : public QObject {
    Q_OBJECT

private slots:
    void init()
    {
        const SyntheticRun run = simpleRun(3);
        m_host = run.hostTrace();
        m_device = run.deviceTrace();
        m_linked = run.linkedTrace();
    }

    void kernelsLaunchedBeforeRecordingBecomeBacklog()
    {
        SyntheticRun run;
        run.earlierKernel("old", 200 * us).earlierKernel("old", 300 * us).op("aten::mm", "gemm", 10 * us);
        Document document(run);
        COMPARE(document.problems(), Strings{"unlinked-kernel 2"});
        const Et et = document.exported();
        COMPARE(et.measuredNames(true), Strings{"gemm"});
        QVERIFY(et.dependsOn(et.named("gemm"), et.named("[backlog]")));
        document.fix();
        QVERIFY(document.repairs().at(0).as<action::Drop>());
        COMPARE(document.problems(), Strings{});
    }

    void anUnlinkedKernelHasItsLookupsAndCandidates()
    {
        const std::string correlation = textOf(recordNamed(m_device, "relu", 1)["args"]["correlation"]);
        loseLaunch(m_device, recordNamed(m_device, "relu", 1));
        const Document document(m_host, m_device);
        COMPARE(document.problems(), Strings{"unlinked-kernel 1"});
        const Json dump = runCli({"dump", document.folder(), "--correlation", correlation}).json().at(0);
        QVERIFY(dump.at("failed_lookups").size() >= 3);
        COMPARE(dump.at("candidates").at(0).at("id"), recordNamed(m_host, "aten::relu", 1)["id"]);
    }

    void anInvalidTimeIsEstimated_data()
    {
        QTest::addColumn<QString>("change");
        QTest::newRow("zero") << R"({"ts": 0})";
        QTest::newRow("absent") << R"({"ts": null})";
        QTest::newRow("negative") << R"({"ts": -5})";
        QTest::newRow("text") << R"({"ts": "soon"})";
        QTest::newRow("far away") << R"({"ts": 900000000000000})";
        QTest::newRow("negative duration") << R"({"dur": -20})";
    }

    void anInvalidTimeIsEstimated()
    {
        QFETCH(const QString, change);
        recordNamed(m_device, "relu", 1).merge_patch(parseJson(change.toStdString()));
        const Document document(m_host, m_device);
        COMPARE(document.problems(), Strings{"no-valid-timestamp 1"});
        COMPARE(document.parentOf("relu", 1), "aten::relu");
        const Et et = document.exported();
        COMPARE(et.named("relu", 1)["origin"], "estimated");
        QVERIFY(et.named("relu", 1).start >= et.named("gemm", 1).start + 100);
        QVERIFY(et.named("relu", 1).start <= et.named("sum", 1).start);
    }

    void operatorsWithoutArgumentsStillLink()
    {
        for (int step = 0; step < 3; ++step)
            recordNamed(m_device, "aten::relu", step).erase("args");
        const Document document(m_host, m_device);
        COMPARE(document.problems(), Strings{"missing-metadata 3"});
        COMPARE(document.summary().linkedHostOps, 3 * 6);
    }

    void anOperatorWithNoEventIsExportedUntimed()
    {
        const Json lost = recordNamed(m_device, "aten::linear", 1);
        eraseRecords(m_device, [&](const Json& event) { return event == lost; });
        const Document document(m_host, m_device);
        COMPARE(document.problems(), Strings{"unmatched-host-op 1"});
        COMPARE(document.exported().named("aten::linear", 1)["origin"], "untimed");
    }

    void aMissingParentGetsAPlaceholder()
    {
        const Json lost = recordNamed(m_host, "ProfilerStep#2");
        eraseRecords(m_host, [&](const Json& node) { return node == lost; });
        const Document document(m_host, m_device);
        COMPARE(document.problems(), Strings{"missing-parent 1"});
        const Et et = document.exported();
        COMPARE(et.withId(et.named("aten::relu", 2).controlDeps.at(0))["origin"], "placeholder");
        COMPARE(et.measuredNames(true).size(), 3 * 3);
    }

    void aRepeatedIdIsAnError()
    {
        const Json twin = recordNamed(m_host, "aten::item", 1);
        m_host["nodes"].push_back(twin);
        Document document(m_host, m_device);
        COMPARE(document.summary().problems.at(0).kindName(), "duplicate-id");
        QVERIFY(anyError(document.summary().problems));
        document.fix();
        COMPARE(document.problems(), Strings{});
        COMPARE(document.exported().measuredNames(false).size(), 3 * 6);
    }

    void twoRunsOfOneProgramAreAWarning()
    {
        const Document document(m_host, simpleRun(3, {.pid = 77}).deviceTrace());
        COMPARE(document.problems(), Strings{"different-runs 18"});
        QVERIFY(!anyError(document.summary().problems));
        COMPARE(document.summary().linkedHostOps, 3 * 6);
    }

    void twoProgramsAreAnError()
    {
        SyntheticRun other({.pid = 77});
        for (int count = 0; count < 18; ++count)
            other.op("aten::conv2d", "convolve", 10 * us);
        const Document document(m_host, other.deviceTrace());
        COMPARE(document.problems(), Strings{"different-runs 18"});
        QVERIFY(anyError(document.summary().problems));
    }

    void aLongerDeviceTraceIsAWindowMismatch()
    {
        Document document(m_host, simpleRun(5).deviceTrace());
        // Two steps of 5 operators and 3 kernels; a step's own annotation may be in the device trace alone.
        COMPARE(document.problems(), Strings{"window-mismatch " + std::to_string(2 * (5 + 3))});
        COMPARE(document.exported().measuredNames(true).size(), 3 * 3);
        document.fix();
        QVERIFY(document.repairs().at(0).as<action::TrimToOverlap>());
        COMPARE(document.problems(), Strings{});
    }

    void droppedKernelsAreCountedByIteration()
    {
        const Json lost = recordNamed(m_device, "relu", 1);
        eraseRecords(m_device, [&](const Json& event) { return event == lost; });
        const Document document(m_host, m_device);
        COMPARE(document.problems(), Strings{"missing-device-work 1"});
        VERIFY_CONTAINS(document.summary().problems.at(0).cause, "2 of 3 in iteration 1");
    }

    void launchesIntoACapturedGraphMissNoKernel()
    {
        eraseRecords(m_device, [](const Json& event) { return event["name"] == "relu"; });
        const auto callAtStep = [this](const char* name, int step) {
            Json call = recordNamed(m_device, "cudaLaunchKernel");
            call["name"] = name;
            call["ts"] = recordNamed(m_device, "ProfilerStep#" + std::to_string(step))["ts"];
            call["dur"] = 0;
            call["args"] = {{"correlation", 9000 + step}};
            return call;
        };
        const Json begin = callAtStep("cudaStreamBeginCapture", 1);
        const Json end = callAtStep("hipStreamEndCapture", 2);
        const std::tuple<std::vector<Json>, const char*, const char*> cases[] = {
            {{begin, end}, "missing-device-work 2", "1 launch went"},
            {{begin}, "missing-device-work 1", "2 launches went"},
            {{end}, "missing-device-work 1", "2 launches went"}};
        for (const auto& [calls, problem, note] : cases) {
            Json device = m_device;
            std::ranges::copy(calls, std::back_inserter(device["traceEvents"]));
            const Document document(m_host, device);
            COMPARE(document.problems(), Strings{problem});
            VERIFY_CONTAINS(document.trace().notes.at(0), note);
        }
    }

    void oneShiftCuresClockSkew()
    {
        for (Json& event : m_device["traceEvents"]) {
            if (event["cat"] == "kernel")
                event["ts"] = event["ts"].get<double>() - 500;
        }
        Document document(m_host, m_device);
        QVERIFY2(std::ranges::count(document.problems(), "clock-skew 9") == 1, jsonText(document.problems()).c_str());
        document.fix();
        QVERIFY(document.repairs().at(0).as<action::ShiftClock>());
        COMPARE(document.problems(), Strings{});
        QVERIFY(document.op("gemm").start > document.op("aten::addmm").start);
    }

    void aStoredEdgeThatPointsBackIsTheOneCut()
    {
        recordNamed(m_linked, "aten::addmm")["inter_thread_dep"] = recordNamed(m_linked, "aten::sum")["id"];
        Document document(m_linked);
        COMPARE(document.problems(), Strings{"cycle 3"}); // addmm, relu, sum
        const Cycle cycle = document.model().cycles.at(0);
        COMPARE(cycle.cut.size(), 1);
        COMPARE(cycle.cut[0].from, document.find("aten::sum"));
        COMPARE(cycle.cut[0].to, document.find("aten::addmm"));
        document.fix();
        COMPARE(document.exported().faults(), Strings{});
    }

    void aLoopOfParentsIsACycle()
    {
        recordNamed(m_host, "aten::linear")["ctrl_deps"] = recordNamed(m_host, "aten::addmm")["id"];
        Document document(m_host);
        COMPARE(document.summary().problems.at(0).kindName(), "cycle");
        document.fix();
        COMPARE(document.exported().faults(), Strings{});
    }

    void anEdgeFromAnAbsentNodeIsRemoved()
    {
        const std::string sound = Document(m_linked).exportedBytes();
        recordNamed(m_linked, "aten::sum")["inter_thread_dep"] = 9999;
        Document document(m_linked);
        COMPARE(document.problems(), Strings{"dangling-dependency 1"});
        document.fix();
        QVERIFY(document.repairs().at(0).as<action::RemoveDangling>());
        QVERIFY(document.exportedBytes() == sound);
    }

    void aKernelNameAloneIsIncompleteCommunication()
    {
        const Document document(
            SyntheticRun().op("no_tensors::foo", "ncclKernel_AllReduce_RING_LL_Sum_float", 50 * us));
        COMPARE(document.problems(), Strings{"incomplete-communication 1"});
        const ExportedNode node = document.exported().named("ncclKernel_AllReduce_RING_LL_Sum_float");
        COMPARE(node.type, NodeType::Compute);
        COMPARE(node["origin"], "adapted");
        COMPARE(node["comm_type_from_name"], true);
    }

    void anEdgeThatLengthensTheReplayIsReported()
    {
        SyntheticRun run;
        run.op("aten::mm", "left", 1000 * us, 7).op("aten::mm", "right", 1000 * us, 8);
        Document document(run);
        document.apply(
            makeEdgeRepair<action::AddDependency>(document.trace(), {{document.find("left"), document.find("right")}}));
        COMPARE(document.problems(), Strings{"replay-mismatch 1"});
        VERIFY_CONTAINS(document.summary().problems.at(0).cause, "right");
    }

private:
    Json m_host;
    Json m_device;
    Json m_linked;
};

TRACEMEND_SUITE(DiagnoseTest)
#include "DiagnoseTest.moc"
