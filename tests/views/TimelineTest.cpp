#include "core/sample/SyntheticRun.h"
#include "tests/Suites.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"
#include "views/dag/DagView.h"

using namespace tracemend;

/// Moving about in the timeline.
class TimelineTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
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
};

TRACEMEND_SUITE(TimelineTest)

#include "TimelineTest.moc"
