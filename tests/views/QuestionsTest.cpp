#include "tests/Suites.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Runs.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"
#include "views/step/ComparePanel.h"
#include "views/step/StepChart.h"

#include <QComboBox>
#include <QLabel>
#include <QTreeWidget>

using namespace tracemend;

namespace {

void openCase(Driver& user, const char* name)
{
    user.open(QString::fromStdString(test::corpus(name)));
}

const std::string& selectedName(Driver& user)
{
    return user.scene().model().state.name(user.workspace().selection().current());
}

} // namespace

/// Why the step is slow, what would help, and what has changed.
class QuestionsTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
    void theStepHasAVerdictAndEachPartLeadsToItsOps()
    {
        Driver user;
        openCase(user, "cases/late-rank");
        user.press(Qt::Key_6, Qt::ControlModifier);
        QVERIFY(user.find<QLabel>("verdict")->text().contains("Rank 1's device binds the step"));
        auto* chart = user.find<StepChart>("stepChart");
        QVERIFY(chart->isVisible());
        QTest::mouseClick(chart, Qt::LeftButton, {}, chart->rectOf(0, StepPart::Waiting).center().toPoint());
        Driver::settle();
        QVERIFY(selectedName(user).starts_with("nccl"));
        QTest::mouseClick(chart, Qt::LeftButton, {}, chart->rectOf(1, StepPart::Compute).center().toPoint());
        Driver::settle();
        QCOMPARE(user.workspace().rank(), 1);
        QVERIFY(user.scene().model().state.commsOf(user.workspace().selection().current()).empty());
    }

    void collectivesAreFilteredAndTotalled()
    {
        Driver user;
        openCase(user, "recorded/gloo-2-ranks");
        user.press(Qt::Key_5, Qt::ControlModifier);
        const QAbstractItemModel& rows = *user.find<QTreeView>("collectives")->model();
        const int all = rows.rowCount();
        user.find<QLineEdit>("collectiveFilter")->setText("all-gather");
        Driver::settle();
        const int gathers = rows.rowCount();
        QVERIFY(gathers > 1 && gathers < all);
        user.click("collectiveTotals");
        QCOMPARE(rows.rowCount(), 1);
        QCOMPARE(user.cell("collectives", 0, 3), QString::number(gathers));
    }

    void aWhatIfChangesNoExportUntilItIsKept()
    {
        Driver user;
        openCase(user, "cases/late-rank");
        const Nanos measured = user.workspace().document()->diagnostics.steps.measured;
        user.press(Qt::Key_7, Qt::ControlModifier);
        QCOMPARE(user.cell("whatIfs", 4, 0), "Rank 1 as quick as the others");
        QVERIFY(user.cell("whatIfs", 4, 2).startsWith('-'));
        user.clickRow("whatIfs", 4);
        QCOMPARE(user.workspace().otherRun()->ranks.size(), 2U);
        std::set<QString> runs;
        for (const TimelineBand& band : user.timeline().tracks().bands())
            runs.insert(band.run);
        QVERIFY(runs.contains("measured") && runs.contains("predicted"));
        QVERIFY(user.workspace().repairs().empty());

        user.click("keepWhatIf");
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QVERIFY(user.workspace().document()->diagnostics.steps.predicted.value_or(measured) < measured * 9 / 10);
    }

    void aPatternSaysHowManyOpsItMatches()
    {
        Driver user;
        open(user, test::simpleRun(3));
        user.press(Qt::Key_7, Qt::ControlModifier);
        user.find<QLineEdit>("whatIfPattern")->setText("gem*");
        Driver::settle();
        QCOMPARE(user.find<QLabel>("whatIfMatches")->text(), "Matches 3 ops in rank 0");
        user.click("tryWhatIf");
        QVERIFY(user.cell("whatIfs", 3, 2).startsWith('-'));
        QVERIFY(user.workspace().otherRun());
    }

    void aRowOfAComparisonSelectsOnBothSides()
    {
        Driver user;
        openCase(user, "what-if/ddp/even");
        user.press(Qt::Key_8, Qt::ControlModifier);
        user.window.findChild<ComparePanel*>()->openOther({test::corpus("what-if/ddp/slow")});
        Driver::settle();
        user.find<QComboBox>("rankA")->setCurrentText("rank 1");
        user.find<QComboBox>("rankB")->setCurrentText("rank 1");
        Driver::settle();
        const QString name = user.cell("changedOperators", 0, 0);
        QVERIFY2(name.startsWith("work::"), qPrintable(name));
        QVERIFY(user.cell("changedOperators", 0, 1).startsWith('+'));
        user.clickRow("changedOperators", 0);
        QCOMPARE(selectedName(user), name.toStdString());
        QCOMPARE(std::ranges::count(user.workspace().otherRun()->ranks[0].selected, true),
                 std::ssize(*user.workspace().selection().ops()));
    }
};

TRACEMEND_SUITE(QuestionsTest)

#include "QuestionsTest.moc"
