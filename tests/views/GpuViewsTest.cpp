#include "tests/Suites.h"
#include "tests/core/support/Runs.h"
#include "tests/views/Driver.h"
#include "tests/views/WindowSuite.h"
#include "views/dag/DagCanvas.h"
#include "views/iterations/IterationStrip.h"

#include <QCheckBox>
#include <QDialog>
#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

using namespace tracemend;
using test::us;

namespace {

/// Four steps, in which the host gets further and further ahead of the device.
SyntheticRun runThatIsAhead(SyntheticRun::Options options = {})
{
    SyntheticRun run(std::move(options));
    for (int step = 0; step < 4; ++step) {
        run.begin("ProfilerStep#" + std::to_string(step)).begin("forward");
        for (int layer = 0; layer < 6; ++layer)
            run.op("aten::slice").op("aten::mm", "gemm", 500 * us);
        run.end().communicate({{"allreduce", 4096}}, 200 * us).waitForCommunication();
        run.op("aten::add", "update", 100 * us).end();
    }
    return run;
}

bool isInView(Driver& user, OpIndex op)
{
    const TimelineLayout& tracks = user.timeline().tracks();
    const Op& drawn = user.scene().drawn(op);
    return drawn.start >= tracks.begin() && drawn.end() <= tracks.begin() + tracks.length();
}

bool anyBox(const Subgraph& graph, std::string Subgraph::Box::*field, std::string_view words)
{
    return std::ranges::any_of(graph.boxes, [&](const Subgraph::Box& box) { return contains(box.*field, words); });
}

/// Each edge between two measured ops, in words.
std::multiset<std::string> edgesOf(const Model& model)
{
    std::multiset<std::string> edges;
    model.graph.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge> inputs) {
        if (node.role != NodeRole::Op || !model.state.ops[node.op].onDevice())
            return;
        for (const Edge& edge : inputs) {
            if (edge.kind == EdgeKind::StreamWait || edge.kind == EdgeKind::Tensor)
                edges.insert(model.state.name(node.op) + ' ' + describe(edge.kind) + ' ' + describe(edge.origin));
        }
    });
    return edges;
}

} // namespace

/// Where the views look, on runs like those of real GPU jobs.
class GpuViewsTest : public WindowSuite {
    Q_OBJECT

private Q_SLOTS:
    void aKeptIterationIsFramedWithItsKernels()
    {
        Driver user;
        open(user, runThatIsAhead());
        QVERIFY(isInView(user, user.op("update", 3)));
        user.clickIteration(2);
        user.click("keepChosen");
        QVERIFY(isInView(user, user.op("ProfilerStep#2")));
        QVERIFY(isInView(user, user.op("gemm", 12)));
        QVERIFY(isInView(user, user.op("update", 2)));
        QVERIFY(!isInView(user, user.op("update", 3)));
    }

    void aStreamShowsItsStepsAndAnnotations()
    {
        Driver user;
        open(user, runThatIsAhead());
        const RankScene& scene = user.scene();
        const std::vector<Row>& rows = scene.spans[scene.op(user.op("gemm")).track];
        QCOMPARE(rows.size(), 2U);
        const Slice step = rows[0].slice(scene.drawnState(), 2);
        QCOMPARE(scene.trace().names[step.name], "ProfilerStep#2");
        QCOMPARE(step.start, scene.op(user.op("gemm", 12)).start);
        QCOMPARE(step.end, scene.op(user.op("update", 2)).end());
        QCOMPARE(scene.trace().names[rows[1].slice(scene.drawnState(), 0).name], "forward");
    }

    void aRareKindOfStepIsNamedAndOnlyAnOutlierIsUnusual()
    {
        SyntheticRun run;
        for (int step = 0; step < 7; ++step) {
            run.begin(step == 0 ? "execute_context_2(900)_generation_0(0)" : "execute_context_0(0)_generation_2(2)");
            run.op("aten::mm", "gemm", (step == 0 || step == 4 ? 9000 : 1000) * us).syncDevice().end();
        }
        Driver user;
        open(user, run);
        const auto* strip = user.find<IterationStrip>("iterations");
        QVERIFY(strip->textOf(0).startsWith("0: prefill\n"));
        QVERIFY(strip->textOf(4).startsWith("4: decode (unusual)\n"));
    }

    void theGraphKeepsTheNeighboursOfTheSelectionInView()
    {
        Driver user;
        open(user, runThatIsAhead());
        const auto* dag = user.find<DagCanvas>("dag");
        for (const char* name : {"gemm", "update", "ncclDevKernel_allreduce_RING_LL", "forward"}) {
            const OpIndex op = user.op(name, 1);
            user.workspace().selection().select({op}, true);
            Driver::settle();
            const std::vector<Index> near = dag->subgraph().withNeighbours(op);
            QVERIFY(std::ranges::count(near, dag->subgraph().find(user.scene().op(op).parent)) > 0);
            for (const Index box : near) {
                QVERIFY2(QRectF(dag->rect()).contains(dag->rectOf(box)), name);
                QVERIFY2(dag->rectOf(box).height() >= dag->fontMetrics().height(), name);
            }
        }
    }

    void manySelectedOpsAreFolded()
    {
        Driver user;
        open(user, runThatIsAhead());
        std::vector<OpIndex> ops;
        ops.reserve(24);
        for (int nth = 0; nth < 24; ++nth)
            ops.push_back(user.op("aten::mm", nth));
        user.workspace().selection().select(ops);
        Driver::settle();
        const Subgraph& graph = user.find<DagCanvas>("dag")->subgraph();
        QVERIFY(graph.boxes.size() < 12);
        QVERIFY(anyBox(graph, &Subgraph::Box::title, "aten::mm"));
        QVERIFY(std::ranges::none_of(graph.arrows, &Subgraph::Arrow::faint));
    }

    void theGraphFollowsTheStripAndShowsWhatWaitsForCommunication()
    {
        Driver user;
        open(user, runThatIsAhead());
        for (const Index iteration : {3U, 1U}) {
            user.clickIteration(iteration);
            const Subgraph& graph = user.find<DagCanvas>("dag")->subgraph();
            QVERIFY(graph.caption.starts_with("Iteration " + std::to_string(iteration)));
            QVERIFY(anyBox(graph, &Subgraph::Box::awaited, "all-reduce"));
            QVERIFY(anyBox(graph, &Subgraph::Box::title, "forward"));
            QVERIFY(std::ranges::none_of(graph.boxes,
                                         [](const Subgraph::Box& box) { return box.title.starts_with("slice"); }));
        }
    }

    void aChosenIterationIsShownInTheTimeline()
    {
        Driver user;
        open(user, runThatIsAhead());
        auto* tabs = user.find<QTabWidget>("traceViews");
        tabs->setCurrentIndex(1);
        user.clickIteration(1);
        QCOMPARE(tabs->tabText(tabs->currentIndex()), "Timeline");
    }

    void aPictureThatCannotBeSavedSaysSo()
    {
        Driver user;
        open(user, runThatIsAhead());
        for (const char* name : {"run/host.0.json/dag.png", "run/host.0.json/dag.svg"})
            QVERIFY_THROWS_EXCEPTION(Failure, user.find<DagCanvas>("dag")->save(path(name)));
    }

    void anInferredMatchIsUndoneAndMadeAgain()
    {
        Driver user;
        open(user, test::simpleRun(2, {.recordIds = false}));
        const OpIndex relu = user.op("aten::relu");
        const Nanos start = user.scene().op(relu).start;
        user.clickOp(relu);

        user.find<QAction>("unlink")->trigger();
        Driver::settle();
        QVERIFY(!user.scene().op(relu).timed());

        user.find<QAction>("match")->trigger();
        const RankScene& scene = user.scene();
        const TimelineBand& band =
            *std::ranges::find(user.timeline().tracks().bands(), scene.trace().ops[relu].track, &TimelineBand::track);
        const auto freeEvents =
            static_cast<std::size_t>(std::ranges::find(band.rows, Row::Kind::Spans, &Row::kind) - band.rows.begin());
        const TimelineLayout& tracks = user.timeline().tracks();
        const QPointF event(tracks.xOf(start) + 2, tracks.topOf(band) + band.rowTops.at(freeEvents) + 2);
        QTest::mouseClick(user.timeline().viewport(), Qt::LeftButton, {}, event.toPoint());
        Driver::settle();
        QCOMPARE(user.scene().op(relu).start, start);
        QCOMPARE(user.scene().op(user.op("relu")).parent, relu);
    }

    void oneProblemOnManyRanksIsOneRowWithOneRepair()
    {
        for (int rank = 0; rank < 3; ++rank) {
            SyntheticRun run({.rank = rank, .worldSize = 3});
            run.earlierKernel("earlier", 20 * us).earlierKernel("earlier", 20 * us);
            run.begin("ProfilerStep#0").op("aten::mm", "gemm", 50 * us).end().write(look::pathOf(path("job")));
        }
        Driver user;
        user.open(path("job"));
        const auto* problems = user.find<QTreeWidget>("problems");
        QCOMPARE(problems->topLevelItemCount(), 1);
        QCOMPARE(problems->topLevelItem(0)->childCount(), 3);
        QVERIFY(user.cell("problems", 0, 0).startsWith("6 kernels"));
        QCOMPARE(user.cell("problems", 0, 1), "ranks 0-2");
        user.clickRow("problems", 0);
        QVERIFY(!user.find<QWidget>("cause")->property("text").toString().contains('`'));
        user.click("applySuggestion");
        QVERIFY(user.workspace().problems().empty());
        user.workspace().undo();
        Driver::settle();
        QCOMPARE(user.workspace().problems().size(), 3U);
    }

    void aReopenedExportHasItsIterationsAndTheEvidenceOfItsEdges()
    {
        Driver user;
        open(user, runThatIsAhead());
        const std::multiset<std::string> edges = edgesOf(user.scene().model());
        QVERIFY(edges.size() >= 8);
        exportTo(user, path("out/run"));
        QVERIFY(user.find<QLabel>("exportStatus")->text().startsWith("Wrote 1 file"));
        QVERIFY(user.find<QWidget>("exportDetails")->isVisible());

        Driver again;
        again.open(path("out/run.0.et"));
        QCOMPARE(again.scene().model().iterations->list.size(), 4U);
        QCOMPARE(again.scene().model().iterations->list[2].name, "ProfilerStep#2");
        QCOMPARE(edgesOf(again.scene().model()), edges);
    }

    void thePairingDialogListsEveryFileWithItsFolder()
    {
        for (int run = 0; run < 5; ++run)
            writeFile(look::pathOf(path(QString("runs/try-%1/trace.json").arg(QChar('a' + run)))),
                      jsonText(SyntheticRun({.pid = 4000 + run}).op("aten::mm").deviceTrace()));
        Driver user;
        user.open(path("runs"));
        const QList<QCheckBox*> files = user.window.findChild<QDialog*>()->findChildren<QCheckBox*>();
        QCOMPARE(files.size(), 5);
        QVERIFY(files[4]->text().startsWith("try-e/trace.json"));
    }

    void aSearchFindsRuntimeCallsInTheTable()
    {
        Driver user;
        open(user, test::simpleRun(2));
        user.press(Qt::Key_3, Qt::ControlModifier);
        user.find<QLineEdit>("search")->setText("cudaLaunchKernel");
        Driver::settle();
        QCOMPARE(user.find<QTreeView>("operators")->model()->rowCount(), 6);
        user.clickRow("operators", 0);
        QVERIFY(user.workspace().selection().call() != none);
    }

    void operatorsAreTotalledAndSorted()
    {
        Driver user;
        open(user, runThatIsAhead());
        user.press(Qt::Key_3, Qt::ControlModifier);
        user.click("byName");
        auto* names = user.find<QTreeView>("names");
        QVERIFY(names->alternatingRowColors());
        int column = 0;
        while (column < names->header()->count() && names->model()->headerData(column, Qt::Horizontal) != "Device")
            ++column;
        names->sortByColumn(column, Qt::DescendingOrder);
        QCOMPARE(user.cell("names", 0, column), "12 ms");
    }

    void aNearlyEmptyThreadIsFoldedAway()
    {
        Json device = runThatIsAhead().deviceTrace();
        Json query = test::recordNamed(device, "cudaLaunchKernel");
        query.merge_patch({{"name", "cudaEventQuery"}, {"tid", -549452224}, {"args", {{"correlation", 9999}}}});
        device["traceEvents"].push_back(query);
        writeFile(look::pathOf(path("device.json")), jsonText(device));
        Driver user;
        user.open(path("device.json"));
        const std::vector<TimelineBand>& bands = user.timeline().tracks().bands();
        QCOMPARE(std::ranges::count_if(bands, &TimelineBand::foldsQuietThreads), 1);
        QVERIFY(std::ranges::none_of(bands, [](const TimelineBand& band) { return band.label.contains("549452224"); }));
    }
};

TRACEMEND_SUITE(GpuViewsTest)

#include "GpuViewsTest.moc"
