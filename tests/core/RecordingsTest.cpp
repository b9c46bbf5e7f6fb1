#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"

using namespace tracemend;
using namespace tracemend::test;

/// Our own recordings of real PyTorch. The expected values follow from how each was recorded.
class RecordingsTest : public QObject {
    Q_OBJECT

private slots:
    void soundRecordingsHaveNoProblem()
    {
        for (const char* folder : {"recorded/clean", "recorded/python-stacks"}) {
            const Json result = checkPair(folder);
            COMPARE(problemsOf(result), Strings{});
            COMPARE(result["measured_host_ops"], 333);
            COMPARE(result["iterations"].size(), 3);
        }
    }

    void forkedWritersAreCured_data()
    {
        QTest::addColumn<QStringList>("kinds");
        QTest::addColumn<int>("operators");
        QTest::newRow("recorded/forked-workers") << QStringList{"forked-writers"} << 644;
        QTest::newRow("recorded/forked-workers-invalid-json") << QStringList{"damaged-json", "forked-writers"} << 695;
    }

    void forkedWritersAreCured()
    {
        QFETCH(const QStringList, kinds);
        QFETCH(const int, operators);
        const Json before = rankReport(QTest::currentDataTag());
        COMPARE(kindsOf(before).size(), kinds.size());
        for (const QString& kind : kinds)
            COMPARE(problemOf(before, kind.toStdString())["severity"], kind == "forked-writers" ? "error" : "warning");
        const Json after = checkPair(QTest::currentDataTag(), {"--fix", "auto"});
        COMPARE(after["host_ops"], operators);
        COMPARE(after["linked_host_ops"], operators);
        COMPARE(after["measured_host_ops"], operators);
    }

    void twinsWithOneIdAndNameAreToldApart()
    {
        // Each of the three processes wrote an aten::empty with id 204 and rf_id 131. The event has the size 0.
        const Json dumps = runCli({"dump", corpus("recorded/forked-workers"), "--host-id", "204"}).json();
        COMPARE(dumps.size(), 3);
        for (const Json& dump : dumps)
            COMPARE(dump["host_record"]["content"]["inputs"]["values"][0][0], dump.contains("device_event") ? 0 : 64);
        VERIFY_CONTAINS(textOf(problemOf(rankReport("recorded/forked-workers"), "forked-writers")["message"]),
                        "2 other processes");
    }

    void aCycleBlocksTheExportUntilItIsFixed()
    {
        const Scratch scratch;
        const Outcome outcome = runCli({"export", corpus("recorded/cycle"), "-o", scratch / "out.et", "--json"});
        COMPARE(outcome.status, 1);
        QVERIFY(!std::filesystem::exists(scratch / "out.et"));
        COMPARE(problemOf(outcome.json()["ranks"][0], "cycle")["count"], 546);
        COMPARE(problemOf(outcome.json()["ranks"][0], "duplicate-id")["severity"], "error");
        COMPARE(Et::parse(exportOne({corpus("recorded/cycle"), "--fix", "auto"})).faults(), Strings{});
    }

    void oddNamesAreRecovered()
    {
        const Json report = rankReport("recorded/odd-names");
        COMPARE(kindsOf(report), Strings{"damaged-json"});
        COMPARE(report["host_ops"], 609);
        COMPARE(report["linked_host_ops"], 609);
    }

    void aKilledRunKeepsItsWholeRecords()
    {
        COMPARE(problemOf(rankReport("recorded/killed"), "truncated-file")["count"], 329);
    }

    void offsetWindowsLinkTheirOverlap()
    {
        const Json result = checkPair("recorded/offset-windows");
        COMPARE(kindsOf(result), Strings{"missing-parent", "window-mismatch"});
        COMPARE(result["linked_host_ops"], 223);
    }

    void anOverwrittenDeviceTraceIsNamed()
    {
        const Json problem = problemOf(rankReport("recorded/overwritten-device"), "window-mismatch");
        COMPARE(problem["severity"], "error");
        VERIFY_CONTAINS(textOf(problem["message"]), "no repeat");
    }
};

TRACEMEND_SUITE(RecordingsTest)
#include "RecordingsTest.moc"
