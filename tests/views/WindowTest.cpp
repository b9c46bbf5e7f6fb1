#include "tests/views/Driver.h"

#include "app/cli/Commands.h"
#include "core/io/EtStream.h"
#include "core/job/Report.h"
#include "core/read/EtMessages.h"
#include "core/sample/SyntheticRun.h"
#include "tests/Spawn.h"
#include "views/dag/DagView.h"
#include "views/dialogs/ReportDialog.h"
#include "views/iterations/IterationStrip.h"

#include <QApplication>
#include <QCheckBox>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScopeGuard>
#include <QSemaphore>
#include <QSignalSpy>
#include <QSpinBox>
#include <QTemporaryDir>
#include <QThread>

#include <QComboBox>
#include <QSettings>
#include <csignal>
#include <sstream>

using namespace tracemend;

namespace {

std::vector<Json> readNodes(const QString& path)
{
    const Source source(look::pathOf(path));
    EtStream stream(source);
    std::vector<Json> nodes;
    for (stream.next(); stream.next();)
        nodes.push_back(etNodeJson(source.read(stream.place().offset(), stream.place().size())));
    return nodes;
}

QByteArray contentOf(const QString& path)
{
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

std::ptrdiff_t countNamed(const std::vector<Json>& nodes, const char* name)
{
    return std::ranges::count_if(nodes, [name](const Json& node) { return node["name"] == name; });
}

/// A job that runs until it is cancelled.
Worker::Job endlessJob(QSemaphore& started, std::atomic<bool>& stopped)
{
    return [&](Progress& progress) -> Worker::Finish {
        const auto onExit = qScopeGuard([&] { stopped = true; });
        started.release();
        for (;;) {
            progress.check();
            QThread::yieldCurrentThread();
        }
    };
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private:
    std::optional<QTemporaryDir> m_folder;

    QString path(const char* name) const { return m_folder->filePath(name); }

private Q_SLOTS:
    void init()
    {
        m_folder.emplace();
        for (const char* variable : {"XDG_DATA_HOME", "XDG_CACHE_HOME"})
            qputenv(variable, m_folder->path().toUtf8());
        qunsetenv("TRACEMEND_LAYOUT_HELPER");
        QSettings().clear();
    }

    void onlyTheLatestJobDeliversItsResult()
    {
        QSemaphore started;
        std::atomic<bool> stopped = false;
        QStringList delivered;
        Worker worker;
        worker.start([&](Progress&) { return [&] { delivered << "finished, then replaced"; }; });
        worker.start(endlessJob(started, stopped));
        started.acquire();
        worker.start([&](Progress&) {
            const bool ranAlone = stopped;
            return [&, ranAlone] { delivered << (ranAlone ? "latest" : "latest, beside the one before"); };
        });
        Driver::settle();
        QCOMPARE(delivered, QStringList{"latest"});
    }

    void workerStopsItsJobBeforeItIsDestroyed()
    {
        QSemaphore started;
        std::atomic<bool> stopped = false;
        {
            Worker worker;
            worker.start(endlessJob(started, stopped));
            started.acquire();
        }
        QVERIFY(stopped.load());
        QVERIFY(Worker::allIdle());
    }

    void unlinkedKernelIsRepairedTrimmedAndExported()
    {
        Driver user;
        watchModels(user);
        user.click("sampleButton");
        QCOMPARE(user.workspace().problems().size(), 3U);

        user.clickRow("problems", user.problemRow("dropped the launch"));
        const OpIndex kernel = user.workspace().selection().current();
        QCOMPARE(user.scene().model().state.name(kernel), "elementwise_kernel<relu>");
        QVERIFY(user.find<QLabel>("lookups")->text().contains("no runtime or driver call"));
        QVERIFY(
            user.timeline().viewport()->rect().contains(user.timeline().tracks().rectOf(0, kernel).center().toPoint()));
        QVERIFY(user.find<DagCanvas>("dag")->subgraph().find(kernel) != none);
        QVERIFY(!user.find<DagCanvas>("dag")->usedFallback());
        user.click("copyDump");
        QVERIFY(QApplication::clipboard()->text().contains("\"failed_lookups\""));

        user.click("takeCandidate"); // the sample lost the launch of the fifth relu
        QCOMPARE(user.scene().op(kernel).parent, user.op("aten::relu", 4));
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user.scene().op(kernel).parent, none);
        user.press(Qt::Key_Y, Qt::ControlModifier);
        QCOMPARE(user.scene().op(kernel).parent, user.op("aten::relu", 4));
        for (std::size_t left = 3; left > 0; --left) {
            QCOMPARE(user.workspace().problems().size(), left);
            user.clickRow("problems", 0);
            user.click("applySuggestion");
        }
        QVERIFY(user.workspace().problems().empty());

        auto* strip = user.find<IterationStrip>("iterations");
        QTest::mouseClick(strip, Qt::LeftButton, {}, strip->cellRect(1).center().toPoint());
        user.click("keepChosen");
        QVERIFY(user.find<QLabel>("trimState")->text().startsWith("1 of 5 kept"));
        exportTo(user, path("out"));
        for (const char* name : {"out.0.et", "out.1.et"}) {
            const std::vector<Json> nodes = readNodes(path(name));
            QCOMPARE(countNamed(nodes, "ProfilerStep#2"), 1);
            QCOMPARE(countNamed(nodes, "ProfilerStep#3"), 0);
            QCOMPARE(countNamed(nodes, "elementwise_kernel<relu>"), 3);
        }

        // The command that the dialog gives writes the same bytes.
        const QByteArray exported = contentOf(path("out.0.et"));
        QVERIFY(QFile::remove(path("out.0.et")));
        std::vector<std::string> arguments;
        for (const QString& word : user.find<QLineEdit>("command")->text().split(' ').mid(1))
            arguments.push_back(word.toStdString());
        std::ostringstream output;
        Progress progress;
        cli::Console console{output, output, progress};
        QCOMPARE(cli::run(arguments, console), 0);
        QCOMPARE(contentOf(path("out.0.et")), exported);
    }

    void cycleIsShownBlocksTheExportAndIsCut()
    {
        Driver user;
        watchModels(user);
        user.click("cycleSampleButton");
        user.click("exportButton");
        QVERIFY(!user.find<QAbstractButton>("exportNow")->isEnabled());
        QCOMPARE(timingText(user.scene().analysis->replay->whole), "not replayed, since the graph has a cycle");
        user.clickRow("exportProblems", 0);
        QCOMPARE(user.workspace().selection().problem()->kind, ProblemKind::Cycle);

        const Subgraph& loop = user.find<DagCanvas>("dag")->subgraph();
        const auto cut = std::ranges::find(loop.arrows, true, &Subgraph::Arrow::suggestedCut);
        QVERIFY(cut != loop.arrows.end());
        QCOMPARE(cut->label, "cut: thread hand-off, stored");
        QCOMPARE(loop.boxes[cut->from].title, "aten::threshold_backward");
        QCOMPARE(loop.boxes[cut->to].title, "aten::relu");
        QCOMPARE(user.scene().marks[loop.boxes[cut->to].op], Mark::InCycle);
        user.click("dumps");
        user.click("copyAll");
        QCOMPARE(static_cast<std::size_t>(QApplication::clipboard()->text().count("\nrf_id: ")),
                 user.workspace().selection().problem()->count);
        user.find<QAbstractButton>("copyAll")->window()->close();

        user.press(Qt::Key_Return, Qt::ControlModifier);
        QVERIFY(user.workspace().problems().empty());
        exportTo(user, path("cut.et"));
        const std::vector<Json> nodes = readNodes(path("cut.et"));
        QCOMPARE(countNamed(nodes, "aten::relu"), 9);
        for (const Json& node : nodes)
            QVERIFY(std::ranges::all_of(node["data_deps"], [&](const Json& id) { return id < node["id"]; }));
    }

    void editThatClosesACycleAsksFirst()
    {
        Driver user;
        user.click("sampleButton");
        user.click("keepTypical");
        user.press(Qt::Key_Z, Qt::ControlModifier);
        user.press(Qt::Key_Home);
        user.clickOp(user.op("forward", 1));
        QCOMPARE(user.workspace().selection().current(), user.op("forward", 1));
        user.find<QAction>("addDependency")->trigger();
        user.clickOp(user.op("forward", 2));
        auto* question = user.window.findChild<QMessageBox*>();
        QVERIFY(question && question->text().contains("close a cycle"));
        QVERIFY(user.workspace().repairs().empty());
        QVERIFY(user.scene().model().cycles.empty());
        QTest::mouseClick(question->button(QMessageBox::Cancel), Qt::LeftButton);
        QVERIFY(user.workspace().repairs().empty());

        // What was undone before can still be redone, and the refused edit cannot.
        user.press(Qt::Key_Y, Qt::ControlModifier);
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QVERIFY(!user.scene().model().state.trim.keepsAll());
        QVERIFY(!user.workspace().history().canRedo());
    }

    void undoDuringTheCheckDropsOnlyThatEdit()
    {
        Driver user;
        user.click("sampleButton");
        user.click("keepTypical");
        const Repairs trimOnly = user.workspace().repairs();
        user.clickRow("problems", user.problemRow("before recording"));

        // The check ends in the event loop, so the suggestion is still pending at the next line.
        user.find<QAction>("suggestion")->trigger();
        QVERIFY(user.workspace().history().hasPending());
        user.find<QAction>("undo")->trigger();
        Driver::settle();
        QVERIFY(user.workspace().repairs() == trimOnly);
        QVERIFY(user.workspace().document()->repairs == trimOnly);
    }

    void twoQuickEditsAreUndoneOneByOne()
    {
        Driver user;
        user.click("sampleButton");
        user.clickRow("problems", user.problemRow("before recording"));
        user.find<QAction>("suggestion")->trigger();
        user.click("keepTypical");
        QCOMPARE(user.workspace().document()->repairs.size(), 2U);

        user.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(user.scene().model().state.trim.keepsAll());
        QCOMPARE(user.problemRow("before recording"), -1);
        user.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(user.problemRow("before recording") >= 0);
        QVERIFY(!user.find<QAction>("undo")->isEnabled());
    }

    void switchThatBringsBackACycleAsksFirst()
    {
        Driver user;
        user.click("cycleSampleButton");
        user.clickRow("problems", 0);
        user.click("applySuggestion");
        user.press(Qt::Key_2, Qt::ControlModifier);
        user.clickRow("history", 0);
        QTest::keyClick(user.find<QTreeView>("history"), Qt::Key_Space);
        Driver::settle();
        QVERIFY(user.workspace().repairs()[0].enabled);
        QVERIFY(!user.workspace().history().canRedo());
        user.click("closeCycle");
        QVERIFY(!user.workspace().repairs()[0].enabled);
        QVERIFY(user.problemRow("Cycle") >= 0);
    }

    void anyKindOfEditAsksAndCanBeMadeAnyway()
    {
        Driver user;
        user.click("sampleButton");
        const QSignalSpy questions(&user.workspace(), &Workspace::closesCycle);
        user.clickOp(user.op("forward", 1));
        user.find<QAction>("reparent")->trigger();
        user.clickOp(user.op("forward", 2));
        QCOMPARE(questions.size(), 1);
        user.click("closeCycle");
        QCOMPARE(user.scene().op(user.op("forward", 1)).parent, user.op("forward", 2));
        QVERIFY(user.problemRow("Cycle") >= 0);

        // Neither a repair beside a cycle, nor coming back to one, is a new cycle.
        user.click("keepTypical");
        for (int step = 0; step < 2; ++step)
            user.press(Qt::Key_Z, Qt::ControlModifier);
        QCOMPARE(user.problemRow("Cycle"), -1);
        user.workspace().redo();
        Driver::settle();
        QVERIFY(user.problemRow("Cycle") >= 0);
        QCOMPARE(questions.size(), 1);
    }

    void viewsKeepRefreshingWhenSuggestionsReplaceALoad()
    {
        SyntheticRun().op("aten::mm").write(look::pathOf(path("other")));
        Driver user;
        user.click("sampleButton");

        // A load ends in the event loop, so it is still under way at the next line.
        user.window.openPaths({path("other")});
        user.find<QAction>("fixAll")->trigger();
        Driver::settle();
        QVERIFY(!user.workspace().repairs().empty());
        QCOMPARE(user.problemRow("before recording"), -1);

        user.press(Qt::Key_Z, Qt::ControlModifier);
        QVERIFY(user.problemRow("before recording") >= 0);
    }

    void editDuringALoadIsShownIfTheLoadOpensNothing_data()
    {
        QTest::addColumn<QString>("input");
        QTest::addColumn<bool>("cancels");
        QTest::newRow("failed") << "missing" << false;
        QTest::newRow("ambiguous") << "two" << false;
        QTest::newRow("cancelled") << "two/a.json" << true;
    }

    void editDuringALoadIsShownIfTheLoadOpensNothing()
    {
        QFETCH(QString, input);
        QFETCH(bool, cancels);
        const std::string device = jsonText(SyntheticRun().op("aten::mm").deviceTrace());
        writeFile(look::pathOf(path("two/a.json")), device);
        writeFile(look::pathOf(path("two/b.json")), device);
        Driver user;
        user.click("sampleButton");
        user.clickRow("problems", user.problemRow("before recording"));

        user.window.openPaths({m_folder->filePath(input)});
        user.find<QAction>("suggestion")->trigger();
        if (cancels)
            user.find<QAbstractButton>("cancel")->click();
        Driver::settle();
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QCOMPARE(user.problemRow("before recording"), -1);
    }

    void aLongReportIsSearchedAndSavedWhole()
    {
        Driver user;
        user.click("cycleSampleButton");
        const Problem& cycle = *user.workspace().problems().front();
        const auto count = static_cast<int>(cycle.ops.size());
        auto* dialog = new ReportDialog({user.scene().analysis, cycle, 3}, {}, &user.window);
        dialog->show();
        Driver::settle();
        const auto* text = user.find<QPlainTextEdit>("text");
        const auto* part = user.find<QSpinBox>("part");
        QCOMPARE(text->toPlainText().count("\nrf_id: "), 3);
        QCOMPARE(part->maximum(), (count + 2) / 3);

        const auto search = [&](const QString& wanted) {
            user.find<QLineEdit>("findText")->setText(wanted);
            QTest::keyClick(user.find<QLineEdit>("findText"), Qt::Key_Return);
            Driver::settle();
            return text->textCursor().selectedText();
        };
        const QString last = QString("--- %1 of %1").arg(count);
        QCOMPARE(search(last.toUpper()), last);
        QCOMPARE(part->value(), part->maximum());
        QCOMPARE(search("nowhere to be seen"), "");
        QCOMPARE(search("--- 4 of"), "--- 4 of");
        QCOMPARE(part->value(), 2);

        dialog->save(path("report.txt"));
        Driver::settle();
        const QByteArray saved = contentOf(path("report.txt"));
        QCOMPARE(saved.count("\nrf_id: "), count);
        QCOMPARE(saved.count("\n  "), std::ssize(user.scene().model().cycles[0].shortestLoop));
    }

    void timeIsSetAndTheRepairSwitchedOff()
    {
        Driver user;
        watchModels(user);
        user.click("sampleButton");
        user.clickRow("problems", user.problemRow("no valid time"));
        const OpIndex kernel = user.workspace().selection().current();
        user.press(Qt::Key_T);
        user.find<QLineEdit>("duration")->setText("70.5");
        QTest::keyClick(user.find<QLineEdit>("duration"), Qt::Key_Return);
        Driver::settle();
        QCOMPARE(user.scene().op(kernel).duration, 70'500);
        QCOMPARE(user.problemRow("no valid time"), -1);

        user.press(Qt::Key_2, Qt::ControlModifier);
        user.clickRow("history", 0);
        QTest::keyClick(user.find<QTreeView>("history"), Qt::Key_Space);
        Driver::settle();
        QVERIFY(user.problemRow("no valid time") >= 0);
    }

    void aRuleMarksAllOpsOfAName()
    {
        Driver user;
        user.click("sampleButton");
        user.clickOp(user.op("forward", 1));
        user.find<QAction>("editComm")->trigger();
        user.click("asRule");
        user.find<QComboBox>("type")->setCurrentText("all-gather");
        user.find<QLineEdit>("bytes")->setText("64");
        user.find<QLineEdit>("pattern")->setText("aten::mse_los?");
        QTest::keyClick(user.find<QLineEdit>("pattern"), Qt::Key_Return);
        Driver::settle();
        QCOMPARE(std::ranges::count(user.scene().model().state.comms, "all-gather of 64 bytes", &Comm::summary), 5);
    }

    void aScaleShowsInTheRanksTogether()
    {
        Driver user;
        user.click("sampleButton");
        user.press(Qt::Key_5, Qt::ControlModifier);
        user.clickRow("collectives", 0);
        QVERIFY(!user.scene().model().state.commsOf(user.workspace().selection().current()).empty());

        const Nanos before = user.workspace().document()->verdict.together.timing.replayed;
        user.find<QAction>("scale")->trigger();
        user.find<QLineEdit>("pattern")->setText("forward@1");
        user.find<QLineEdit>("factor")->setText("50");
        QTest::keyClick(user.find<QLineEdit>("factor"), Qt::Key_Return);
        Driver::settle();
        QVERIFY(user.workspace().document()->verdict.together.timing.replayed > 2 * before);
        QVERIFY(user.find<QLabel>("together")->text().startsWith("All ranks together"));
    }

    void timelineFollowsKeysAndDrags()
    {
        Driver user;
        watchModels(user);
        user.click("sampleButton");
        const Nanos whole = user.timeline().tracks().length();
        QTest::keyClicks(user.find<QLineEdit>("search"), "MSE_loss");
        Driver::settle();
        QCOMPARE(user.find<QTreeView>("operators")->model()->rowCount(), 5);
        QTest::keyClick(user.find<QLineEdit>("search"), Qt::Key_Return);
        Driver::settle();
        QCOMPARE(user.workspace().selection().current(), user.op("aten::mse_loss"));
        user.press(Qt::Key_BracketRight);
        QCOMPARE(user.workspace().selection().current(), user.op("reduce_kernel<mean>"));
        user.press(Qt::Key_Comma);
        QCOMPARE(user.workspace().selection().current(), user.op("elementwise_kernel<relu>", 2));
        user.press(Qt::Key_F);
        QVERIFY(user.timeline().tracks().length() < whole / 20);
        user.press(Qt::Key_Home);

        const QRectF step = user.timeline().tracks().rectOf(0, user.op("ProfilerStep#4"));
        QWidget* viewport = user.timeline().viewport();
        QTest::mousePress(viewport, Qt::LeftButton, {}, {static_cast<int>(step.left()) - 2, 30});
        QTest::mouseMove(viewport, {static_cast<int>(step.right()) - 2, 30});
        QTest::mouseRelease(viewport, Qt::LeftButton, {}, {static_cast<int>(step.right()) - 2, 30});
        Driver::settle();
        QVERIFY(user.find<QTreeView>("totals")->isVisible());
        user.press(Qt::Key_R);
        QVERIFY(user.scene().model().scope.kept(user.op("forward", 3)));
        QVERIFY(!user.scene().model().scope.kept(user.op("forward", 1)));
        user.workspace().discardUnsaved();
    }

    void zoomKeysReachTheTimelineFromAnywhereButTheGraphAndTextFields()
    {
        Driver user;
        user.click("sampleButton");
        user.clickOp(user.op("forward", 1));
        const auto zoomsFrom = [&](const char* name) {
            const Nanos before = user.timeline().tracks().length();
            user.activate();
            user.find<QWidget>(name)->setFocus();
            QTest::keyClick(user.find<QWidget>(name), Qt::Key_W);
            return user.timeline().tracks().length() < before;
        };
        for (const char* name : {"timeline", "keepTypical", "problems", "iterations"})
            QVERIFY2(zoomsFrom(name), name);
        const auto* dag = user.find<DagCanvas>("dag");
        const double boxWidth = dag->rectOf(0).width();
        QVERIFY(!zoomsFrom("dag"));
        QVERIFY(dag->rectOf(0).width() > boxWidth);
        QVERIFY(!zoomsFrom("search"));
        QCOMPARE(user.find<QLineEdit>("search")->text(), "w");
    }

    void deepThreadsLeaveRoomForTheStreams()
    {
        constexpr int depth = 30;
        SyntheticRun run;
        run.begin("ProfilerStep#1").op("aten::mm", "gemm", 50 * millisecond);
        for (int level = 0; level < depth; ++level)
            run.begin("level");
        run.op("aten::add");
        for (int level = 0; level < depth; ++level)
            run.end();
        run.syncDevice().end().write(look::pathOf(path("deep")));
        Driver user;
        user.open(path("deep"));
        const TimelineLayout& tracks = user.timeline().tracks();
        const auto heightOf = [&](const char* name) { return tracks.rectOf(0, user.op(name)).height() + 1; };
        QVERIFY(tracks.rectOf(0, user.op("gemm")).bottom() < user.timeline().viewport()->height());
        QCOMPARE(heightOf("ProfilerStep#1"), tracks.rowHeight());
        QCOMPARE(heightOf("aten::add"), TimelineLayout::thinRowHeight);

        user.clickOp(user.op("aten::add"));
        QCOMPARE(user.workspace().selection().current(), user.op("aten::add"));
        user.press(Qt::Key_F);
        QCOMPARE(heightOf("aten::add"), tracks.rowHeight());
        for (int step = 0; step < 40; ++step)
            user.press(Qt::Key_S);
        QCOMPARE(heightOf("aten::add"), tracks.rowHeight());
        user.press(Qt::Key_Home);
        QCOMPARE(heightOf("aten::add"), TimelineLayout::thinRowHeight);
    }

    void windowWorksWhenTheLayoutProcessIsKilled()
    {
        writeFile(look::pathOf(path("dies")), "#!/bin/sh\nkill -9 $$\n");
        QFile::setPermissions(path("dies"), QFile::ReadOwner | QFile::ExeOwner);
        qputenv("TRACEMEND_LAYOUT_HELPER", path("dies").toUtf8());
        Driver user;
        user.click("sampleButton");
        user.clickOp(user.op("forward", 1));
        auto* dag = user.find<DagCanvas>("dag");
        QVERIFY(dag->usedFallback());
        QVERIFY(dag->rect().contains(dag->rectOf(dag->subgraph().find(user.op("forward", 1))).center().toPoint()));
        for (const char* name : {"graph.svg", "graph.dot"}) {
            dag->save(path(name));
            QVERIFY(contentOf(path(name)).contains("forward"));
        }
    }

    void repairSurvivesSigkill()
    {
        const std::string self = QCoreApplication::applicationFilePath().toStdString();
        QCOMPARE(test::spawnAndWait({self, "--repair-and-die"}, "/dev/null", "/dev/null"), -SIGKILL);
        Driver user;
        user.click("sampleButton");
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QCOMPARE(user.problemRow("before recording"), -1);
        QVERIFY(user.workspace().hasUnsavedRepairs());
    }

    void traceTextStaysText()
    {
        SyntheticRun().op("=1+1").op("<b>bold</b>").write(look::pathOf(path("odd")));
        Driver user;
        user.open(path("odd"));
        QVERIFY(look::opTip(user.scene(), user.op("<b>bold</b>")).contains("&lt;b&gt;bold"));
        OutputFile csv(look::pathOf(path("ops.csv")));
        writeCsv(user.scene(), std::vector{user.op("=1+1")}, csv, Progress());
        csv.commit();
        QVERIFY(contentOf(path("ops.csv")).contains("\r\n\"'=1+1\","));
    }

    void ambiguousFilesAreSettledInADialog()
    {
        const std::string device = jsonText(SyntheticRun().op("aten::mm").deviceTrace());
        writeFile(look::pathOf(path("two/a.json")), device);
        writeFile(look::pathOf(path("two/b.json")), device);
        Driver user;
        user.open(path("two"));
        auto* dialog = user.window.findChild<QDialog*>();
        QVERIFY(dialog && !user.workspace().scene());
        QTest::mouseClick(dialog->findChild<QCheckBox*>(), Qt::LeftButton, {}, {8, 8});
        QTest::keyClick(dialog, Qt::Key_Return);
        Driver::settle();
        QVERIFY(user.workspace().scene());
        QCOMPARE(user.scene().analysis->summary->inputs[0].name, "b.json");
    }
};

int main(int argc, char** argv)
{
    const QTemporaryDir settings;
    qputenv("XDG_CONFIG_HOME", settings.path().toUtf8());
    const QApplication application(argc, argv);
    QCoreApplication::setOrganizationName("tracemend");
    if (QCoreApplication::arguments().contains("--repair-and-die")) {
        Driver user;
        user.click("sampleButton");
        user.clickRow("problems", user.problemRow("before recording"));
        QTest::mouseClick(user.find<QAbstractButton>("applySuggestion"), Qt::LeftButton);
        std::raise(SIGKILL); // while the views are still catching up
    }
    WindowTest test;
    return QTest::qExec(&test, argc, argv);
}

#include "WindowTest.moc"
