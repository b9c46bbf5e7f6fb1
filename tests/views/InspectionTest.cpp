#include "tests/Suites.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Runs.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"
#include "views/dag/DagCanvas.h"
#include "views/dialogs/TraceSaver.h"
#include "views/links/LinksCanvas.h"

#include <QComboBox>
#include <QDockWidget>
#include <QLabel>
#include <QSettings>
#include <QTextBrowser>
#include <QTreeWidget>

using namespace tracemend;
using test::corpus;
using test::us;

namespace {

/// The inspector's row with a label, at the top or under another.
QTreeWidgetItem* fact(Driver& user, const QString& label)
{
    return user.find<QTreeWidget>("facts")->findItems(label, Qt::MatchExactly | Qt::MatchRecursive).value(0);
}

Index boxWith(const Subgraph& graph, std::string_view words)
{
    const auto found =
        std::ranges::find_if(graph.boxes, [&](const Subgraph::Box& box) { return contains(box.title, words); });
    return found == graph.boxes.end() ? Index(none) : static_cast<Index>(found - graph.boxes.begin());
}

/// The name of each op on the timeline, with its row.
std::set<std::pair<std::string, int>> nestingOf(Driver& user)
{
    std::set<std::pair<std::string, int>> nesting;
    for (const auto& track : user.scene().timeline.byTrack) {
        for (std::size_t row = 0; row < track->ops.size(); ++row) {
            for (Index at = 0; at < track->ops[row].size(); ++at) {
                const Op& op = user.scene().op(track->ops[row].slice(user.scene().drawnState(), at).op);
                if (!op.isRoot())
                    nesting.emplace(user.scene().trace().names[op.name], row);
            }
        }
    }
    return nesting;
}

} // namespace

/// Finding things out in the window: the links, the ranks, the structure, and what a repair would change.
class InspectionTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
    void theLinksShowWhichOfFortyStepsMatched()
    {
        if (!std::filesystem::exists(corpus("public/linear-one-of-40")))
            QSKIP("the corpus is not there");
        Driver user;
        user.open(QString::fromStdString(corpus("public/linear-one-of-40")));
        user.clickRow("problems", user.problemRow("different steps"));
        QVERIFY(user.find<QLabel>("linkSummary")
                    ->text()
                    .startsWith("928 operators matched, in step 11 of the device trace's 40."));
    }

    void theLinksShowWhatOffsetWindowsShare()
    {
        Driver user;
        user.open(QString::fromStdString(corpus("recorded/offset-windows")));
        user.clickRow("problems", user.problemRow("different steps"));
        auto* links = user.find<LinksCanvas>("links");
        QVERIFY(links->isVisible());
        QVERIFY(user.find<QLabel>("linkSummary")->text().startsWith("223 operators matched, in steps #2 to #3"));
        QVERIFY(user.find<QLabel>("linkSummary")->text().endsWith(" 108 only in the device trace."));

        // What only the host trace has is offered no event of another step.
        QVERIFY(user.scene().op(user.workspace().selection().current()).outside);
        QVERIFY(user.workspace().selection().candidates().empty());

        QTest::mouseClick(links, Qt::LeftButton, {}, links->rectOf(LinksCanvas::Side::Host, 50, 51).center().toPoint());
        Driver::settle();
        QCOMPARE(user.cell("records", 0, 1), user.cell("records", 0, 2));
        QCOMPARE(user.cell("records", 0, 3), "✓ agrees");
    }

    void idsThatAreOffByOneAreMarked()
    {
        const SyntheticRun run = test::simpleRun(2);
        Json device = run.deviceTrace();
        for (Json& event : device["traceEvents"]) {
            if (event["args"].contains("Record function id"))
                event["args"]["Record function id"] = event["args"]["Record function id"].get<int>() + 1;
        }
        writeFile(look::pathOf(path("run/host.json")), jsonText(run.hostTrace()));
        writeFile(look::pathOf(path("run/device.json")), jsonText(device));
        Driver user;
        user.open(path("run"));
        user.clickOp(user.op("aten::item"));
        user.press(Qt::Key_L, Qt::ControlModifier);
        QCOMPARE(user.cell("records", 1, 3), "✗ off by 1");
    }

    void theLastRankOfDlrmsLastAllReduceIsFound()
    {
        if (!std::filesystem::exists(corpus("public/dlrm-8-ranks")))
            QSKIP("the corpus is not there");
        Driver user;
        user.open(QString::fromStdString(corpus("public/dlrm-8-ranks")));
        user.press(Qt::Key_5, Qt::ControlModifier);
        QCOMPARE(user.cell("collectives", 7, 0), "all-reduce");
        QCOMPARE(user.cell("collectives", 7, 2), "908 kB");
        QCOMPARE(user.cell("collectives", 7, 4), "4");
        user.clickRow("collectives", 7);
        QCOMPARE(user.workspace().rank(), 4);
        QCOMPARE(user.workspace().comparedRanks().size(), 8U);
        QVERIFY(fact(user, "Wait")->text(1).contains("came last of 8"));
        QVERIFY(std::ranges::count(user.timeline().overlay().related, true) > 0);
    }

    void theViewsFollowTheKeysInTheCollectives()
    {
        Driver user;
        user.click("sampleButton");
        user.press(Qt::Key_5, Qt::ControlModifier);
        user.clickRow("collectives", 0);
        const Nanos first = user.scene().op(user.workspace().selection().current()).start;
        QTest::keyClick(user.find<QTreeView>("collectives"), Qt::Key_End);
        Driver::settle();
        QVERIFY(user.scene().op(user.workspace().selection().current()).start > first);
    }

    void allRanksAreComparedAndSearched()
    {
        Driver user;
        user.click("sampleButton");
        user.press(Qt::Key_B);
        QStringList others;
        for (const TimelineLayout::Band& band : user.timeline().tracks().bands())
            others << (band.key().first == 1 ? QStringList(band.label) : QStringList());
        QCOMPARE(others, QStringList("rank 1: NCCL stream 20"));
        user.press(Qt::Key_B);

        auto* search = user.find<QLineEdit>("search");
        QTest::keyClicks(search, "mse_loss");
        Driver::settle();
        QCOMPARE(user.find<QComboBox>("matchingRanks")->itemText(1), "Rank 1: 5");
        for (int result = 0; result < 6; ++result) {
            QTest::keyClick(search, Qt::Key_Return);
            Driver::settle();
        }
        QCOMPARE(user.workspace().rank(), 1);
        QCOMPARE(user.workspace().selection().current(), user.op("aten::mse_loss"));
    }

    void allKernelsOfANameAreMarkedAsCommunication()
    {
        Driver user;
        watchModels(user);
        open(user, test::simpleRun(3));
        user.press(Qt::Key_3, Qt::ControlModifier);
        user.find<QComboBox>("opScope")->setCurrentText("Device ops");
        user.click("byName");
        int row = 0;
        while (row < 3 && user.cell("names", row, 0) != "sum")
            ++row;
        QCOMPARE(user.cell("names", row, 1), "3");
        user.clickRow("names", row);
        QCOMPARE(user.workspace().selection().ops()->size(), 3U);

        user.find<QAction>("communicationRule")->trigger();
        QCOMPARE(user.find<QLineEdit>("pattern")->text(), "sum");
        QCOMPARE(user.find<QComboBox>("type")->currentText(), "all-reduce");
        QTest::keyClicks(user.find<QLineEdit>("bytes"), "64");
        QTest::keyClick(user.find<QLineEdit>("bytes"), Qt::Key_Return);
        Driver::settle();
        QCOMPARE(std::ranges::count(user.scene().model().state.comms, "all-reduce of 64 bytes", &Comm::summary), 3);

        user.press(Qt::Key_2, Qt::ControlModifier);
        user.clickRow("history", 0);
        QCOMPARE(user.workspace().selection().review()->changes().size(), 3U);
        QCOMPARE(user.cell("changes", 0, 1), "compute");
    }

    void partOfACyclesCutIsUnticked()
    {
        Driver user;
        watchModels(user);
        user.open(QString::fromStdString(corpus("recorded/cycle")));
        user.clickRow("problems", user.problemRow("Cycle of 546"));
        QVERIFY(contains(user.workspace().selection().problem()->cause, "root cause is duplicate ids"));

        const OpIndex firstLoop = user.workspace().selection().current();
        user.press(Qt::Key_J);
        const Subgraph& loop = user.find<DagCanvas>("dag")->subgraph();
        QVERIFY(user.workspace().selection().current() != firstLoop);
        QCOMPARE(loop.boxes[loop.arrows.back().to].op, user.workspace().selection().current());
        QVERIFY(loop.arrows.back().suggestedCut);

        user.click("reviewSuggestion");
        const std::vector<Review::Change> changes = user.workspace().selection().review()->changes();
        QVERIFY(changes.size() > 1);
        QVERIFY(user.cell("changes", 0, 1).startsWith("waits for"));
        user.tickRow("changes", 1);
        user.click("applyReviewed");
        const std::set<OpEdge>& removed = user.scene().model().state.removed;
        QCOMPARE(removed.size(), changes.size() - 1);
        QVERIFY(!removed.contains({changes[1].other, changes[1].op}));
    }

    void aRepairOfTheHistoryIsNarrowedAndRemoved()
    {
        Driver user;
        user.click("sampleButton");
        user.clickRow("problems", user.problemRow("before recording"));
        user.click("applySuggestion");
        user.press(Qt::Key_2, Qt::ControlModifier);
        user.clickRow("history", 0);
        QCOMPARE(user.cell("changes", 2, 2), "dropped");
        user.tickRow("changes", 2);
        user.click("applyReviewed");
        QCOMPARE(user.scene().model().scope.counts.device[static_cast<std::size_t>(ExportStatus::Dropped)], 2U);

        user.activate();
        user.find<QTreeView>("history")->setFocus();
        QTest::keyClick(user.find<QTreeView>("history"), Qt::Key_Delete);
        Driver::settle();
        QVERIFY(user.workspace().repairs().empty());
    }

    void aTrimListsAndDrawsTheEdgesThatItCuts()
    {
        Driver user;
        user.click("sampleButton");
        user.click("keepTypical");
        QVERIFY(boxWith(user.find<DagCanvas>("dag")->subgraph(), "cut by the trim") != none);
        user.click("cutEdges");
        const Review::Change first = user.workspace().selection().review()->changes().at(0);
        QVERIFY(user.scene().model().scope.kept(first.op) && !user.scene().model().scope.kept(first.other));
    }

    void anIterationShowsItsLayersFoldedAndOpensInPlace()
    {
        SyntheticRun run({.worldSize = 1});
        run.begin("ProfilerStep#1").op("aten::embedding", "lookup", 20 * us);
        for (int layer = 0; layer < 24; ++layer)
            run.op("aten::mm", "gemm", 20 * us).op("aten::relu", "relu", 5 * us).syncStream();
        Driver user;
        open(user, run.end());
        auto* dag = user.find<DagCanvas>("dag");
        const Index layers = boxWith(dag->subgraph(), "\u00D7 24");
        QVERIFY(layers != none);
        QCOMPARE(dag->subgraph().boxes[layers + 1].title, "48 device ops");

        QTest::mouseDClick(dag, Qt::LeftButton, {}, dag->rectOf(layers).center().toPoint());
        Driver::settle();
        const Subgraph& opened = dag->subgraph();
        QVERIFY(boxWith(opened, "\u00D7 23") != none);
        for (const Subgraph::Arrow& arrow : opened.arrows)
            QVERIFY(opened.boxes[arrow.from].row <= opened.boxes[arrow.to].row);
    }

    void aKernelHasOneLauncher()
    {
        SyntheticRun run;
        run.begin("aten::add").op("aten::empty").launch("add", 20 * us).end();
        Driver user;
        open(user, run);
        user.clickOp(user.op("add"));
        const Subgraph& graph = user.find<DagCanvas>("dag")->subgraph();
        QCOMPARE(std::ranges::count(graph.arrows, EdgeKind::Launch, &Subgraph::Arrow::kind), 1);
    }

    void theInspectorNamesArgumentsAndLinksToKernels()
    {
        Driver user;
        user.open(QString::fromStdString(corpus("counted/cnn")));
        user.workspace().selection().select({user.op("aten::conv2d")});
        Driver::settle();
        QCOMPARE(fact(user, "weight")->text(1), "float [8, 3, 3, 3]");
        for (QTreeWidgetItemIterator row(user.find<QTreeWidget>("facts")); *row; ++row)
            QVERIFY2(!(*row)->text(1).isEmpty(), qPrintable((*row)->text(0)));

        open(user, test::simpleRun(1));
        user.clickOp(user.op("aten::linear"));
        auto* facts = user.find<QTreeWidget>("facts");
        QTest::mouseClick(facts->viewport(), Qt::LeftButton, {},
                          facts->visualItemRect(fact(user, "Launched")->child(0)).center());
        Driver::settle();
        QCOMPARE(user.workspace().selection().current(), user.op("gemm"));

        user.press(Qt::Key_Home);
        const CallIndex call = user.scene().trace().launch(user.op("gemm")).call;
        QTest::mouseClick(user.timeline().viewport(), Qt::LeftButton, {},
                          user.timeline().tracks().rectOf(0, call).center().toPoint());
        Driver::settle();
        QCOMPARE(user.find<QLabel>("inspectorTitle")->text(), "cudaLaunchKernel");
    }

    void anExportOpensAgainLikeItsSource()
    {
        Driver user;
        open(user, test::simpleRun(2));
        const auto source = nestingOf(user);
        user.click("exportButton");
        user.find<QComboBox>("target")->setCurrentIndex(1);
        user.find<QLineEdit>("prefix")->window()->close();
        Driver::settle();
        QCoreApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);

        user.click("exportButton");
        QCOMPARE(user.find<QComboBox>("target")->currentIndex(), 1);
        user.find<QComboBox>("target")->setCurrentIndex(0);
        user.find<QLineEdit>("prefix")->setText(path("out.et"));
        writeFile(look::pathOf(path("out.et")), "mine");
        user.click("exportNow");
        QCOMPARE(QFileInfo(path("out.et")).size(), 4);
        user.click("replaceFiles");
        user.find<QLineEdit>("prefix")->window()->close();

        user.open(path("out.et"));
        QVERIFY(user.scene().trace().graph);
        QVERIFY(nestingOf(user) == source);
        const Subgraph& graph = user.find<DagCanvas>("dag")->subgraph();
        for (Index box = 1; box < graph.boxes.size(); ++box) {
            if (graph.boxes[box].row > 0 && graph.boxes[box].shape != Subgraph::Shape::Frame)
                QVERIFY2(std::ranges::count(graph.arrows, box, &Subgraph::Arrow::to) > 0,
                         graph.boxes[box].title.c_str());
        }
    }

    void aHostTraceIsDrawnInCallOrder()
    {
        Driver user;
        open(user, test::simpleRun(2));
        auto ofPair = nestingOf(user);
        std::erase_if(ofPair,
                      [](const auto& slice) { return !contains(slice.first, "::") && !contains(slice.first, "#"); });
        user.open(path("run/host.0.json"));
        QVERIFY(user.scene().times.source == TimeSource::CallOrder);
        QVERIFY(nestingOf(user) == ofPair);
    }

    void tracksHaveRolesAndCanBeFiltered()
    {
        Driver user;
        user.click("sampleButton");
        const auto labels = [&] {
            QStringList all;
            for (const TimelineLayout::Band& band : user.timeline().tracks().bands())
                all << band.label;
            return all.join(", ");
        };
        QVERIFY2(labels().startsWith("main thread, autograd thread, compute stream 7, NCCL stream 20"),
                 qPrintable(labels()));
        QTest::keyClicks(user.find<QLineEdit>("trackFilter"), "nccl");
        QCOMPARE(labels(), "NCCL stream 20");
    }

    void theStripCountsWhatAnExportHolds()
    {
        Driver user;
        user.click("sampleButton");
        const IterationContent predicted = user.scene().contents[0];
        user.workspace().keepIterations(std::pair(0, 0));
        Driver::settle();
        QCOMPARE(predicted.deviceOps, ExportCounts::exported(user.scene().model().scope.counts.device));
        QCOMPARE(predicted.operators, ExportCounts::exported(user.scene().model().scope.counts.host));
    }

    void pickingNeedsAChoiceAndQuestionsALaterOperator()
    {
        Driver user;
        user.click("sampleButton");
        user.clickRow("problems", user.problemRow("dropped the launch"));
        user.press(Qt::Key_L);
        QTest::keyClicks(user.find<QLineEdit>("search"), "mse_loss");
        Driver::settle();
        QTest::keyClick(user.find<QLineEdit>("search"), Qt::Key_Return);
        Driver::settle();
        QVERIFY(user.workspace().repairs().empty());

        user.clickRow("operators", 4);
        QVERIFY(user.workspace().repairs().empty());
        user.click("linkAnyway");
        user.click("closeCycle"); // the host waited for that kernel in between
        QCOMPARE(user.workspace().repairs().size(), 1U);
    }

    void missingCommunicationCanBeEntered()
    {
        Driver user;
        user.open(QString::fromStdString(corpus("cases/graph-replay-only")));
        user.clickRow("problems", user.problemRow("no known"));
        QVERIFY(user.find<QAbstractButton>("applySuggestion")->text().contains("as compute"));
        const std::size_t count = user.workspace().selection().problem()->count;
        user.click("enterMissing");
        QTest::keyClicks(user.find<QLineEdit>("bytes"), "64");
        QTest::keyClick(user.find<QLineEdit>("bytes"), Qt::Key_Return);
        Driver::settle();
        QCOMPARE(std::ranges::count(user.scene().model().state.comms, 64, &Comm::bytes),
                 static_cast<std::ptrdiff_t>(count));
    }

    void aRepairThatWasSwitchedOffStaysOffWhenItsFileIsLoaded()
    {
        Driver user;
        user.click("sampleButton");
        user.click("keepTypical");
        user.workspace().saveRepairs(look::pathOf(path("repairs.json")));
        user.workspace().setEnabled(0, false);
        user.workspace().loadRepairs(look::pathOf(path("repairs.json")));
        Driver::settle();
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QVERIFY(!user.workspace().repairs()[0].enabled);
    }

    void theExportDialogPredictsTheSimulator()
    {
        SyntheticRun run;
        run.op("aten::mm", "left", 10 * millisecond, 7).op("aten::mm", "right", 10 * millisecond, 8).syncDevice();
        Driver user;
        open(user, run);
        user.workspace().apply({makeFillRanks(2)});
        user.click("exportButton");
        user.find<QComboBox>("target")->setCurrentIndex(1);
        Driver::settle();
        QVERIFY(
            (user.cell("exportProblems", 0, 0) + user.cell("exportProblems", 1, 0)).contains("ASTRA-sim will replay"));
    }

    void trimmedTracesAreSavedAndOpenAgain()
    {
        Driver user;
        open(user, test::simpleRun(3));
        user.click("keepTypical");
        saveTrimmedTraces(user.workspace(), look::pathOf(path("step")), &user.window);
        Driver::settle();
        Driver other;
        other.open(path("step"));
        QCOMPARE(other.scene().analysis->summary->linkedDeviceOps, 3U);
    }

    void emptyPanelsGiveTheirRoomToTheViews()
    {
        Driver user;
        open(user, test::simpleRun(1));
        const int whole = user.timeline().height();
        QVERIFY(user.find<QDockWidget>("inspector")->isHidden());
        user.clickOp(user.op("gemm"));
        QVERIFY(user.find<QDockWidget>("inspector")->isVisible());
        QVERIFY(user.timeline().height() < whole - 100);
    }

    void aDirectionOverrideIsSpelledOut()
    {
        Driver user;
        open(user, SyntheticRun().op("aten::\u202Eadd\u202C"));
        user.clickOp(user.op("aten::\u202Eadd\u202C"));
        QVERIFY(user.find<QLabel>("inspectorTitle")->text().startsWith("aten::\\u202eadd"));
    }

    void theManualIsUnderHelp()
    {
        Driver user;
        user.find<QAction>("manual")->trigger();
        QVERIFY(user.find<QTextBrowser>("manualPage")->toPlainText().startsWith("The window"));
    }
};

TRACEMEND_SUITE(InspectionTest)

#include "InspectionTest.moc"
