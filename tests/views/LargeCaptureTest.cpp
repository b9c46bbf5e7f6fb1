#include "tests/Suites.h"
#include "tests/core/support/Laws.h"
#include "tests/core/support/Runs.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"
#include "views/iterations/IterationStrip.h"

using namespace tracemend;

/// A capture that is open in part.
class LargeCaptureTest : public WindowSuite {
    Q_OBJECT

private:
    /// Forty iterations, of which the 31st has a kernel that lost its launch.
    void open(Driver& user) const
    {
        const SyntheticRun run = test::simpleRun(40);
        Json device = run.deviceTrace();
        test::loseLaunch(device, test::recordNamed(device, "relu", 30));
        writeFile(look::pathOf(path("run/host.json")), jsonText(run.hostTrace()));
        writeFile(look::pathOf(path("run/device.json")), jsonText(device));
        user.open(path("run"));
    }

    static bool isOpen(Driver& user, Index iteration)
    {
        return user.workspace().document()->open == IterationRange(iteration, iteration);
    }

private Q_SLOTS:
    void allIterationsAreListedAndAClickOpensOne()
    {
        const test::PartialReading anySize;
        Driver user;
        open(user);
        QCOMPARE(user.find<IterationStrip>("iterations")->iterations().size(), 40U);
        QVERIFY(user.scene().trace().launches.size() <= 9);
        QVERIFY(user.op("ProfilerStep#20") == none);
        user.clickIteration(20);
        QVERIFY(isOpen(user, 20));
        QVERIFY(user.op("ProfilerStep#20") != none);
    }

    void aFaultFarAwayIsFoundAndItsRepairHoldsForAnyPart()
    {
        const test::PartialReading anySize;
        Driver user;
        open(user);
        QVERIFY(user.workspace().problems().empty());
        QVERIFY(user.find<IterationStrip>("iterations")->iterations()[30].problemOps > 0);
        QVERIFY(user.cell("problems", 0, 1).endsWith("in iteration 30"));
        user.clickRow("problems", 0);
        QVERIFY(isOpen(user, 30));

        user.clickRow("problems", 0);
        user.click("applySuggestion");
        user.clickIteration(10);
        QVERIFY(isOpen(user, 10));
        QCOMPARE(user.workspace().repairs().size(), 1U);
        QVERIFY(user.workspace().wholeCheck().result()->findings.empty());
        user.clickIteration(30);
        QVERIFY(user.workspace().problems().empty());
    }

    void anExportWithNoTrimHasEveryIteration()
    {
        const test::PartialReading anySize;
        Driver user;
        open(user);
        exportTo(user, path("out/run"));
        const test::Strings kernels = test::Et::read(look::pathOf(path("out/run.0.et"))).measuredNames(true);
        QCOMPARE(std::ranges::count(kernels, "gemm"), 40);
    }
};

TRACEMEND_SUITE(LargeCaptureTest)

#include "LargeCaptureTest.moc"
