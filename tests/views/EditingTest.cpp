#include "core/sample/SyntheticRun.h"
#include "tests/Spawn.h"
#include "tests/Suites.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"

#include <QComboBox>
#include <QLabel>
#include <QMessageBox>
#include <QSignalSpy>

#include <csignal>

using namespace tracemend;

/// Making, undoing and keeping repairs.
class EditingTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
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

        user.window.openPaths({path(input)});
        user.find<QAction>("suggestion")->trigger();
        if (cancels)
            user.find<QAbstractButton>("cancel")->click();
        Driver::settle();
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QCOMPARE(user.problemRow("before recording"), -1);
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

    void editingSeveralTransfersKeepsWhatDiffersBetweenThem()
    {
        SyntheticRun run;
        run.communicate({{"allreduce", 4000}}, 10 * microsecond).communicate({{"broadcast", 8000}}, 10 * microsecond);
        run.op("aten::mm", "gemm", 10 * microsecond).write(look::pathOf(path("run")));
        Driver user;
        user.open(path("run"));
        const std::vector<Comm> before = user.scene().model().state.comms;
        user.workspace().selection().select({before.at(0).op, before.at(1).op, user.op("gemm")});
        user.find<QAction>("editComm")->trigger();
        user.find<QLineEdit>("group")->setText("7");
        QTest::keyClick(user.find<QLineEdit>("group"), Qt::Key_Return);
        Driver::settle();

        const std::vector<Comm>& after = user.scene().model().state.comms;
        QCOMPARE(after.size(), 2U);
        QCOMPARE(after[0].summary(), "all-reduce of 4,000 bytes");
        QCOMPARE(after[1].summary(), "broadcast of 8,000 bytes");
        QCOMPARE(std::ranges::count(after, "7", &Comm::group), 2);
    }

    void aScaleShowsInTheRanksTogether()
    {
        Driver user;
        user.click("sampleButton");
        user.press(Qt::Key_5, Qt::ControlModifier);
        user.clickRow("collectives", 0);
        QVERIFY(!user.scene().model().state.commsOf(user.workspace().selection().current()).empty());

        const Nanos before = user.workspace().document()->diagnostics.multiRank.timing.replayed;
        user.find<QAction>("scale")->trigger();
        user.find<QLineEdit>("pattern")->setText("forward@1");
        user.find<QLineEdit>("factor")->setText("50");
        QTest::keyClick(user.find<QLineEdit>("factor"), Qt::Key_Return);
        Driver::settle();
        QVERIFY(user.workspace().document()->diagnostics.multiRank.timing.replayed > 2 * before);
        QVERIFY(user.find<QLabel>("verdict")->text().contains("predicted"));
    }

    void repairSurvivesSigkill()
    {
        // The test runs itself again in a process of its own, which shares its folders, repairs and dies.
        constexpr const char* sharedFolder = "TRACEMEND_DIE_IN";
        if (qEnvironmentVariableIsSet(sharedFolder)) {
            for (const char* variable : {"XDG_DATA_HOME", "XDG_CACHE_HOME"})
                qputenv(variable, qgetenv(sharedFolder));
            Driver victim;
            victim.click("sampleButton");
            victim.clickRow("problems", victim.problemRow("before recording"));
            QTest::mouseClick(victim.find<QAbstractButton>("applySuggestion"), Qt::LeftButton);
            std::raise(SIGKILL); // while the views are still catching up
        }
        qputenv(sharedFolder, qgetenv("XDG_DATA_HOME"));
        const std::string self = QCoreApplication::applicationFilePath().toStdString();
        const int status = test::spawnAndWait({self, "EditingTest", "repairSurvivesSigkill"}, "/dev/null", "/dev/null");
        qunsetenv(sharedFolder);
        QCOMPARE(status, -SIGKILL);
        Driver user;
        user.click("sampleButton");
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QCOMPARE(user.problemRow("before recording"), -1);
        QVERIFY(user.workspace().hasUnsavedRepairs());
    }
};

TRACEMEND_SUITE(EditingTest)

#include "EditingTest.moc"
