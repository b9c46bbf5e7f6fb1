#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/RandomRepairs.h"

using namespace tracemend;
using namespace tracemend::test;

/// A model that takes over stages from the one before a repair must be the one that is made afresh.
class RebuildTest : public QObject {
    Q_OBJECT

private slots:
    void anyRepairGivesTheGraphOfAFreshBuild()
    {
        const int seeds = std::max(30, qEnvironmentVariableIntValue("TRACEMEND_SEEDS"));
        for (int seed = 0; seed < seeds; ++seed) {
            Document document(damagedRun(seed));
            Dice dice(seed);
            COMPARE(repairAtRandom(document, dice, 25), "");
        }
    }

    void anEtSharesItsEdges()
    {
        Document document(Strings{Document(simpleRun(5000)).exportedBytes()});
        const Graph before = document.model().graph;
        QVERIFY(before.pageCount() >= 6);
        for (Index page = 0; page < before.pageCount(); ++page)
            QVERIFY(&before.edgesOfPage(page) == document.trace().graph->pages[page].get());

        const OpIndex kernel = document.find("relu", 2000);
        document.apply(makeRepair<action::Drop>(document.trace(), {document.trace().ops[kernel].parent}));
        const Graph& graph = document.model().graph;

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
};

TRACEMEND_SUITE(RebuildTest)
#include "RebuildTest.moc"
