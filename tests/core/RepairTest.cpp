#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/RandomRepairs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// All that a user can tell of a document.
std::string stateOf(const Document& document)
{
    return jsonText(document.problems()) + (anyError(document.summary().problems) ? "" : document.exportedBytes());
}

std::string dataFile(const std::string& name)
{
    return TRACEMEND_TEST_DATA "/" + name;
}

} // namespace

class RepairTest : public QObject {
    Q_OBJECT

private slots:
    void linkGivesAKernelItsLauncher()
    {
        const SyntheticRun run = simpleRun(2);
        Json device = run.deviceTrace();
        loseLaunch(device, recordNamed(device, "relu"));
        Document document(run.hostTrace(), device);
        COMPARE(document.exported().measuredNames(true).size(), 5);

        document.apply(
            makeRepair<action::Link>(document.trace(), {document.find("relu")}, document.find("aten::relu")));
        const Et et = document.exported();
        COMPARE(document.problems(), Strings{});
        COMPARE(document.op("relu").evidence, Evidence::ByHand);
        COMPARE(et.named("relu").controlDeps, std::vector{et.named("aten::relu").id});

        document.undo();
        document.fix();
        QVERIFY(document.repairs().at(0).as<action::LinkByNeighbours>());
        COMPARE(document.parentOf("relu"), "aten::addmm");
        COMPARE(document.problems(), Strings{});
    }

    void unlinkLeavesAKernelOut()
    {
        Document document(simpleRun(1));
        document.apply(makeRepair<action::Unlink>(document.trace(), {document.find("relu")}));
        COMPARE(document.problems(), Strings{"unlinked-kernel 1"});
        COMPARE(document.exported().measuredNames(true), Strings{"gemm", "sum"});
    }

    void matchGivesAnOperatorAnEventAndItsKernels()
    {
        const SyntheticRun run = simpleRun(3);
        Json device = run.deviceTrace();
        recordNamed(device, "aten::relu", 1)["name"] = "aten::clamp";
        Document document(run.hostTrace(), device);
        COMPARE(document.problems(), Strings{"unmatched-host-op 1", "unmatched-event 1"});

        document.apply(makeRepair<action::Match>(document.trace(), {document.find("aten::relu", 1)},
                                                 document.find("aten::clamp")));
        COMPARE(document.problems(), Strings{});
        QVERIFY(document.exportedBytes() == Document(run).exportedBytes());
    }

    void anInvalidTimeIsSetOrItsEstimateAccepted()
    {
        const SyntheticRun run = simpleRun(1);
        Json device = run.deviceTrace();
        const auto start = recordNamed(device, "relu")["ts"].get<std::int64_t>();
        recordNamed(device, "relu")["ts"] = 0;
        Document document(run.hostTrace(), device);

        document.apply(makeSetTime(document.trace(), {document.find("relu")}, start * us, 17 * us));
        COMPARE(document.problems(), Strings{});
        COMPARE(document.exported().named("relu").start, start);
        COMPARE(document.exported().named("relu").duration, 17);
        COMPARE(document.exported().named("relu")["origin"], "edited");

        document.undo();
        document.fix();
        QVERIFY(document.repairs().at(0).as<action::AcceptEstimate>());
        COMPARE(document.problems(), Strings{});
        COMPARE(document.exported().named("relu")["origin"], "estimated");
    }

    void shiftClockMovesTheDeviceAlone()
    {
        Document document(simpleRun(1));
        const Et before = document.exported();
        document.apply(makeShiftClock(document.trace(), 3 * us));
        COMPARE(document.exported().named("sum").start, before.named("sum").start + 3);
        COMPARE(document.exported().named("aten::sum").start, before.named("aten::sum").start);
    }

    void reparentMovesAnOperator()
    {
        Document document(simpleRun(1));
        document.apply(makeRepair<action::Reparent>(document.trace(), {document.find("aten::relu")},
                                                    document.find("aten::linear")));
        const Et et = document.exported();
        COMPARE(et.named("aten::relu").controlDeps, std::vector{et.named("aten::linear").id});
    }

    void aTimeOrParentThatDoesNotFitIsReported()
    {
        Document document(simpleRun(1));
        const auto conflicts = [&document] {
            const Problems& problems = document.summary().problems;
            const auto found = std::ranges::find(problems, ProblemKind::ConflictingRepair, &Problem::kind);
            return found == problems.end() ? std::vector<OpIndex>() : found->ops;
        };
        const OpIndex relu = document.find("aten::relu");
        const Nanos duration = document.op("aten::relu").duration;
        const std::pair<Repair, bool> cases[] = {
            {makeSetTime(document.trace(), {relu}, {}, duration / 2), false},
            {makeSetTime(document.trace(), {relu}, {}, duration + document.op("aten::sum").duration), false},
            {makeSetTime(document.trace(), {relu}, document.op("aten::linear").start, {}), true},
            {makeRepair<action::Reparent>(document.trace(), {relu}, document.find("aten::item")), true}};
        for (const auto& [repair, conflicting] : cases) {
            document.apply(repair);
            COMPARE(conflicts(), conflicting ? std::vector{relu} : std::vector<OpIndex>());
            document.undo();
        }
        const OpIndex linear = document.find("aten::linear");
        document.apply(makeSetTime(document.trace(), {linear}, {}, us)); // shorter than what it calls
        COMPARE(conflicts(), std::vector{linear});
    }

    void dependenciesAreAddedAndRemoved()
    {
        Document document(simpleRun(1));
        const OpEdge forward(document.find("gemm"), document.find("aten::sum"));
        const auto waits = [&document] {
            const Et et = document.exported();
            return et.dependsOn(et.named("aten::sum"), et.named("gemm"));
        };
        QVERIFY(!waits());
        document.apply(makeEdgeRepair<action::AddDependency>(document.trace(), {forward}));
        QVERIFY(waits());
        document.apply(makeEdgeRepair<action::RemoveDependency>(document.trace(), {forward}));
        QVERIFY(!waits());

        document.apply(
            makeEdgeRepair<action::AddDependency>(document.trace(), {{document.find("sum"), document.find("gemm")}}));
        COMPARE(document.problems(), Strings{"cycle 3"});
    }

    void dropKeepsTheOrderAroundIt()
    {
        Document document(simpleRun(1));
        document.apply(
            makeRepair<action::Drop>(document.trace(), withAllUnder(document.model(), {document.find("aten::relu")})));
        const Et et = document.exported();
        COMPARE(et.measuredNames(true), Strings{"gemm", "sum"});
        QVERIFY(et.dependsOn(et.named("sum"), et.named("gemm")));
        QVERIFY(et.dependsOn(et.named("aten::sum"), et.named("aten::addmm")));
        COMPARE(document.summary().counts.operators.leftOutAs("dropped"), 1);
    }

    void editedCommunicationIsExported()
    {
        const std::string kernel = "ncclKernel_AllReduce_RING_LL_Sum_float";
        Document document(SyntheticRun().op("aten::foo", kernel, 50 * us));
        document.apply(makeEditComm(document.trace(), {document.find(kernel)}, {CommType::AllGather, 512, "0", {}}));
        COMPARE(document.problems(), Strings{});
        const Et et = document.exported();
        COMPARE(et.valuesOf(NodeType::Collective, "comm_size"), std::vector{512});
        COMPARE(et.named(kernel)["comm_type"], CommType::AllGather);
        COMPARE(et.named(kernel)["origin"], "edited");
    }

    void acceptSettlesAWarningButNoError()
    {
        Document document(simpleRun(1).hostTrace(), simpleRun(1, {.pid = 77}).deviceTrace());
        document.apply(makeAccept(0, "different-runs"));
        COMPARE(document.problems(), Strings{});
        const OpIndex gemm = document.find("gemm");
        document.apply(makeEdgeRepair<action::AddDependency>(document.trace(), {{gemm, gemm}}));
        document.apply(makeAccept(0, "cycle"));
        COMPARE(document.problems(), Strings{"cycle 1"});
    }

    void aRepairWhoseTargetIsGoneIsReported()
    {
        Document document(simpleRun(1));
        const std::string before = document.exportedBytes();
        Repair repair = makeRepair<action::Drop>(document.trace(), {document.find("relu")});
        OffsetRange& target = std::get<action::Drop>(repair.action).targets.at(0);
        ++target.first.offset;
        ++target.lastOffset;
        document.apply(repair);
        COMPARE(document.problems(), Strings{"skipped-repair 1"});
        QVERIFY(document.exportedBytes() == before);
    }

    void repairsOfAnotherTraceAreRefused()
    {
        const Scratch scratch;
        const std::string file = scratch.write("repairs.json", Document(simpleRun(1)).savedRepairs());
        const Outcome outcome = runCli({"check", Document(simpleRun(2)).folder(), "--repairs", file});
        COMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "made for another trace");
    }

    void anyRepairsUndoAndReplay_data()
    {
        QTest::addColumn<int>("seed");
        for (int seed = 0; seed < std::max(60, qEnvironmentVariableIntValue("TRACEMEND_SEEDS")); ++seed)
            QTest::addRow("%d", seed) << seed;
    }

    void anyRepairsUndoAndReplay()
    {
        QFETCH(const int, seed);
        Document document(damagedRun(seed));
        Dice dice(seed);
        Strings states;
        for (int count = 1 + dice.below(10); count > 0; --count) {
            states.push_back(stateOf(document));
            document.apply(randomRepair(document, dice));
        }
        const std::size_t chosen = document.repairs().size();
        const std::string edited = stateOf(document);
        if (anyError(document.summary().problems))
            document.fix();
        const std::string saved = document.savedRepairs();
        QVERIFY2(!anyError(document.summary().problems), saved.c_str());
        COMPARE(document.exported().faults(), Strings{});

        const Scratch scratch;
        QVERIFY(RepairsFile::parse(saved, "saved").repairs == document.repairs());
        QVERIFY2(exportOne({document.folder(), "--repairs", scratch.write("repairs.json", saved)}) ==
                     document.exportedBytes(),
                 saved.c_str());

        while (document.repairs().size() > chosen)
            document.undo();
        QVERIFY2(stateOf(document) == edited, saved.c_str());
        for (; !states.empty(); states.pop_back()) {
            document.undo();
            QVERIFY2(stateOf(document) == states.back(), saved.c_str());
        }
    }

    /// The files under data/version-1 are what users have on their disks: they must never be written again.
    void aVersion1FileStillReplays()
    {
        const std::string repairs = dataFile("version-1/repairs.json");
        const Et et = Et::parse(exportOne({dataFile("version-1/traces"), "--rank", "0", "--repairs", repairs}));
        COMPARE(et.measuredNames(false), Strings{"ProfilerStep#0", "aten::mm", "aten::relu"});
        COMPARE(et.named("relu").controlDeps, std::vector{et.named("aten::relu").id});
        COMPARE(et.named("gemm").duration, 42);
        COMPARE(et.valuesOf(NodeType::Collective, "comm_size"), std::vector{512});
        QVERIFY(et.dependsOn(et.named("aten::relu"), et.named("gemm")));

        std::set<std::string> kinds;
        for (const Repair& repair : RepairsFile::read(repairs).repairs)
            kinds.emplace(repair.kind());
        COMPARE(kinds.size(), 18);
        COMPARE(parseJson(RepairsFile::read(repairs).text()), parseJson(readFile(repairs)));
    }

    void aRepairThatDoesNotFitItsKindIsSkippedAndKept()
    {
        Json file = parseJson(readFile(dataFile("version-1/repairs.json")));
        file["repairs"] = parseJson(R"([{"kind": "link", "label": "a", "rank": 0, "targets": ["device@753"]},
            {"kind": "drop", "label": "b", "rank": 0, "targets": ["host@573"], "bytes": 4}])");
        const Scratch scratch;
        const Json report = check({dataFile("version-1/traces"), "--repairs", scratch.write("in.json", jsonText(file)),
                                   "--save-repairs", scratch / "out.json"});
        const Json problem = problemOf(report["ranks"][0], "skipped-repair");
        COMPARE(problem["count"], 2);
        VERIFY_CONTAINS(textOf(problem["message"]), R"(it lacks "other")");
        COMPARE(parseJson(readFile(scratch / "out.json"))["repairs"], file["repairs"]);
    }

    void aFaultyFileIsRefusedWithItsFault_data()
    {
        QTest::addColumn<QString>("change");
        QTest::addColumn<QString>("message");
        QTest::newRow("newer") << R"({"version": 99})"
                               << "newer Tracemend";
        QTest::newRow("other format") << R"({"format": "x"})"
                                      << "not a repairs file";
        QTest::newRow("kind") << R"({"repairs": [{"kind": "mend"}]})"
                              << "mend";
        QTest::newRow("field") << R"({"repairs": [{"kind": "drop", "target": []}]})"
                               << "not a field";
        QTest::newRow("place") << R"({"repairs": [{"kind": "drop", "targets": ["7"]}]})"
                               << "in repair 1";
        QTest::newRow("range") << R"({"repairs": [{"kind": "trim", "iterations": [2, 1]}]})"
                               << "iterations";
    }

    void aFaultyFileIsRefusedWithItsFault()
    {
        QFETCH(const QString, change);
        QFETCH(const QString, message);
        Json file = parseJson(readFile(dataFile("version-1/repairs.json")));
        file.merge_patch(parseJson(change.toStdString()));
        const Scratch scratch;
        const Outcome outcome =
            runCli({"check", dataFile("version-1/traces"), "--repairs", scratch.write("repairs.json", jsonText(file))});
        COMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, message.toStdString());
    }
};

TRACEMEND_SUITE(RepairTest)
#include "RepairTest.moc"
