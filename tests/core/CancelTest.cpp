#include "core/base/IdIndex.h"
#include "core/link/Estimates.h"
#include "core/link/EventTree.h"
#include "core/present/Tracks.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

#include <QTest>

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Whether a pass runs to its end when left alone, and gives up when cancelled.
template <typename Pass>
bool stops(Pass pass)
{
    Progress progress;
    pass(progress);
    progress.cancel();
    try {
        pass(progress);
    } catch (const Cancelled&) {
        return true;
    }
    return false;
}

} // namespace

/// On a large trace each of these passes is long by itself, so a check between them is not enough.
class CancelTest : public QObject {
    Q_OBJECT

private slots:
    void linkingStops()
    {
        const auto ownRow = [](Index row) { return row; };
        QVERIFY(stops([&](const Progress& progress) { IdIndex::of(3, ownRow, progress); }));
        const DeviceEvents events;
        QVERIFY(stops([&](const Progress& progress) { nestEvents(events, true, progress); }));
        QVERIFY(stops([&](const Progress& progress) { findCallers(events, {}, progress); }));

        Trace trace;
        trace.lanes.emplace_back();
        Op withoutTime;
        withoutTime.lane = 0;
        withoutTime.badTime = true;
        trace.ops.append(withoutTime);
        trace.launches.emplace_back();
        QVERIFY(stops([&](const Progress& progress) { estimateTimes(trace, progress); }));
    }

    void buildingTheModelStops()
    {
        const Document document(simpleRun(2));
        const Model& model = document.model();
        QVERIFY(stops([&](const Progress& progress) { scheduleDevice(model.state, nullptr, progress); }));
        QVERIFY(stops([&](const Progress& progress) { findIterations(model.state, progress); }));
        QVERIFY(stops([&](const Progress& progress) { orderCalls(model.state, progress); }));
        Graph graph = model.graph;
        QVERIFY(stops([&](const Progress& progress) { Finishes::absorbShifts(graph, 0, {}, progress); }));
        QVERIFY(stops([&](const Progress& progress) { replayGraph(model.replayInput(), {}, {}, progress); }));
        QVERIFY(stops([&](const Progress& progress) { layOutTracks(model, nullptr, nullptr, progress); }));
    }
};

QTEST_APPLESS_MAIN(CancelTest)
#include "CancelTest.moc"
