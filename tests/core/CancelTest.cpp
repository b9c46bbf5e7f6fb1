#include "core/base/IdIndex.h"
#include "core/import/link/Estimates.h"
#include "core/import/link/EventTree.h"
#include "core/import/read/DeviceReader.h"
#include "core/import/read/LoadTrace.h"
#include "core/present/TimelineRows.h"
#include "tests/Suites.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

#include <QTest>

using namespace tracemend;
using namespace tracemend::test;

namespace {

constexpr int steps = 100;

/// Whether a pass runs to its end when left alone, and still gives up when it is cancelled after many of its checks.
/// One that looks only as it begins, or between a few stages, runs through.
template <typename Pass>
bool stopsInTheMiddle(Pass pass, std::int64_t checks = steps)
{
    Progress progress;
    pass(progress);
    progress.cancelAfter(checks);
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
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { IdIndex<>::of(2 * steps, ownRow, progress); }));

        const Document document(simpleRun(steps));
        std::vector<TraceFile> files = document.trace().deviceFiles;
        Names names;
        Progress reading;
        const DeviceEvents events = readDeviceEvents(files, names, reading);
        const EventTree tree = nestEvents(events, true, reading);
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { nestEvents(events, true, progress); }));
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { findCallers(events, tree, progress); }));

        Op withoutTime;
        withoutTime.track = TrackIndex(0);
        withoutTime.badTime = true;
        Trace trace;
        trace.tracks.emplace_back();
        trace.launches.resize(2 * steps);
        while (trace.ops.size() < trace.launches.size())
            trace.ops.append(withoutTime);
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { estimateTimes(trace, progress); }));
    }

    void aLoadStopsWhereverItIs()
    {
        for (const bool recordIds : {true, false}) {
            const Document document(simpleRun(steps, {.recordIds = recordIds}));
            const RankInput input = findInputs(std::vector<Path>{document.folder()}).ranks.at(0);
            // Each of the 600 operators is looked at in several passes, from nesting the events to linking the calls.
            for (const std::int64_t checks : {0, 10, 1000, 3000, 6000})
                QVERIFY(stopsInTheMiddle([&](Progress& progress) { loadTrace(input, progress); }, checks));
        }
    }

    void buildingTheModelStops()
    {
        const Document document(simpleRun(steps));
        const Model& model = document.model();
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { scheduleDevice(model.state, progress); }));
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { findIterations(model.state, progress); }));
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { orderCalls(model.state, progress); }));
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { replayModel(model, progress); }));
        QVERIFY(stopsInTheMiddle(
            [&](const Progress& progress) { layOutRows(model, model.state, nullptr, nullptr, progress); }));

        QVERIFY(stopsInTheMiddle([&](const Progress& progress) {
            buildGraph(model.state, model.scope, {model.calls, model.schedule, model.waits}, progress);
        }));
    }

    void findingCyclesStops()
    {
        Document document(simpleRun(steps));
        const OpEdge lastToFirst(document.find("sum", steps - 1), document.find("aten::linear"));
        document.apply(makeEdgeRepair<action::AddDependency>(document.trace(), {lastToFirst}));
        QVERIFY(stopsInTheMiddle([&](const Progress& progress) { findCycles(document.model().graph, progress); }));
    }
};

TRACEMEND_SUITE(CancelTest)
#include "CancelTest.moc"
