#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/RandomRepairs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// How many of a graph's pages have nodes in memory of their own.
Index newPages(const Graph& graph, const Graph& earlier)
{
    Index count = 0;
    for (Index page = 0; page < graph.pageCount(); ++page)
        count +=
            page >= earlier.pageCount() || graph.nodesOfPage(page).data() != earlier.nodesOfPage(page).data() ? 1 : 0;
    return count;
}

std::string differenceFromFresh(const Document& document)
{
    Progress progress;
    const Model fresh = buildModel(document.model().trace, document.repairs(), {}, progress);
    return document.replay() != replayModel(fresh, progress) ? "the replay"
                                                             : firstDifference(document.model().graph, fresh.graph);
}

} // namespace

/// A graph that is made from the one before a repair must be the one that is made afresh.
class ResumeTest : public QObject {
    Q_OBJECT

private slots:
    void anyRepairGivesTheGraphOfAFreshBuild()
    {
        constexpr int rounds = 25;
        const int seeds = std::max(100, qEnvironmentVariableIntValue("TRACEMEND_SEEDS"));
        int joined = 0;
        for (int seed = 0; seed < seeds; ++seed) {
            Document document(damagedRun(seed));
            if (document.trace().graph)
                continue; // its edges are stored, and not built
            Dice dice(seed);
            const Resumptions result = resumeAtRandom(document, dice, rounds, static_cast<Index>(1 + seed % 13));
            QVERIFY2(result.fault.empty(), (std::to_string(seed) + ": " + result.fault).c_str());
            joined += result.joined;
        }
        QVERIFY2(joined > seeds * rounds / 20, std::to_string(joined).c_str()); // or the test would prove little
    }

    void aLocalRepairRebuildsFewPages()
    {
        Document document(simpleRun(4000));
        const Graph before = document.model().graph;
        QVERIFY(before.pageCount() >= 6);
        const std::vector kernel{document.find("relu", 2000)};
        for (const Repair& repair : {makeRepair<action::Unlink>(document.trace(), kernel),
                                     makeRepair<action::Drop>(document.trace(), kernel)}) {
            document.apply(repair);
            COMPARE(differenceFromFresh(document), "");
            QVERIFY(newPages(document.model().graph, before) <= 3);
            document.undo();
            COMPARE(firstDifference(document.model().graph, before), "");
        }
    }

    void anEdgeThatLeadsBackGivesTheGraphOfAFreshBuild()
    {
        Document document(simpleRun(4000));
        const OpEdge toEarlierKernel(document.find("aten::relu", 2000), document.find("gemm", 2000));
        document.apply(makeEdgeRepair<action::AddDependency>(document.trace(), {toEarlierKernel}));
        QVERIFY(document.model().graph.reordered() && !document.model().graph.cyclic());
        COMPARE(differenceFromFresh(document), "");
    }

    void anEtSharesItsEdgesAndThePagesThatARepairLeavesAlone()
    {
        Document document(Strings{Document(simpleRun(5000)).exportedBytes()});
        const Graph before = document.model().graph;
        QVERIFY(before.pageCount() >= 6);
        for (Index page = 0; page < before.pageCount(); ++page)
            QVERIFY(&before.edgesOfPage(page) == document.trace().graph->pages[page].get());

        const OpIndex kernel = document.find("relu", 2000);
        document.apply(makeRepair<action::Drop>(document.trace(), {document.trace().ops[kernel].parent}));
        const Graph& graph = document.model().graph;
        QCOMPARE(newPages(graph, before), 1U);
        // The nodes after it in its page have moved up. Every other edge must still join the same two ops.
        QCOMPARE(graph.size(), before.size() - 1);
        before.forEachNode([&](NodeIndex, const Node& node, std::span<const Edge> edges) {
            for (const Edge& edge : edges) {
                const NodeIndex from = graph.nodeOf[before.node(edge.from).op];
                const NodeIndex to = graph.nodeOf[node.op];
                QVERIFY(from == none || to == none || std::ranges::count(graph.edgesTo(to), from, &Edge::from) == 1);
            }
        });
    }

    void anyRepairOfALongEtGivesTheGraphThatIsBuiltAfresh()
    {
        const Strings et{Document(simpleRun(2000)).exportedBytes()};
        for (int seed = 0; seed < 6; ++seed) {
            Document document(et);
            QVERIFY(document.model().graph.pageCount() >= 3);
            Dice dice(seed);
            for (int round = 0; round < 25; ++round) {
                if (!document.repairs().empty() && dice.below(5) < 2)
                    document.undo();
                else
                    document.apply(randomRepair(document, dice));
                COMPARE(differenceFromFresh(document), "");
            }
        }
    }

    void moreNewNodesThanAPageHoldsMoveTheRest()
    {
        SyntheticRun run = simpleRun(1000);
        run.begin("ProfilerStep#1000").begin("aten::burst");
        for (Index count = 0; count < Graph::pageSize + 100; ++count)
            run.launch("burst", us);
        run.end().syncDevice();
        for (int count = 0; count < 6000; ++count)
            run.op("aten::view").op("aten::t");
        Document document(run.op("aten::add", "add", 5 * us).end());
        std::vector<OpIndex> burst;
        for (OpIndex op = document.trace().deviceBegin; op < document.trace().ops.size(); ++op) {
            if (document.model().state.name(op) == "burst")
                burst.push_back(op);
        }
        Progress progress;
        const Model without =
            buildModel(document.model().trace, {makeRepair<action::Unlink>(document.trace(), burst)}, {}, progress);
        const Model with = buildModel(without.trace, {}, {&without}, progress);
        QVERIFY(with.graph.pageCount() > without.graph.pageCount());
        COMPARE(firstDifference(with.graph, document.model().graph), "");
    }
};

TRACEMEND_SUITE(ResumeTest)
#include "ResumeTest.moc"
