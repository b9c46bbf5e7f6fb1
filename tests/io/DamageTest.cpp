#include "tests/Suites.h"
#include "tests/io/Files.h"

#include "core/base/Parallel.h"

#include <QTest>

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Six operators and a kernel, with the label `LABEL` around the middle ones.
SyntheticRun labelledRun()
{
    SyntheticRun run;
    run.op("aten::empty").begin("LABEL").op("aten::mm", "sgemm", 30 * microsecond).op("aten::relu").end();
    run.op("aten::add").op("aten::sum");
    return run;
}
constexpr Index operatorCount = 6;

std::size_t indexOf(const TraceText& text, std::string_view name)
{
    const std::size_t at = text.bytes.find('"' + std::string(name) + '"');
    return static_cast<std::size_t>(std::ranges::upper_bound(text.records, at, {}, &RecordRef::offset) -
                                    text.records.begin() - 1);
}

Index countInBothTraces(const Analysis& analysis)
{
    const OpRows& ops = analysis.model->trace->ops;
    Index count = 0;
    for (OpIndex op{0}; op < ops.size(); ++op)
        count += ops[op].record && ops[op].event ? 1U : 0U;
    return count;
}

} // namespace

/// Each form of `damaged-json` and `truncated-file` that PyTorch and Kineto are known to write.
class DamageTest : public QObject {
    Q_OBJECT

    static void addColumns()
    {
        QTest::addColumn<bool>("inHost");
        QTest::addColumn<int>("indent");
        QTest::addColumn<QByteArray>("written");
        QTest::addColumn<QByteArray>("expected");
    }

    static void addRows(const char* form, const QByteArray& written = {}, const QByteArray& expected = {})
    {
        for (const bool inHost : {true, false}) {
            for (const int indent : {-1, 2})
                QTest::addRow("%s, %s, indent %d", form, inHost ? "host" : "device", indent)
                    << inHost << indent << written << expected;
        }
    }

    static void addEveryLayout()
    {
        addColumns();
        addRows("plain");
    }

    static TraceText textOfRow(const SyntheticRun& run = labelledRun())
    {
        QFETCH(const bool, inHost);
        QFETCH(const int, indent);
        return layOut(inHost ? run.hostTrace() : run.deviceTrace(), indent);
    }

    /// Opens `damaged` with the sound other half of the pair.
    AnalysisPtr openWithPartner(const std::string& damaged, const SyntheticRun& run = labelledRun()) const
    {
        QFETCH(const bool, inHost);
        return openTrace({m_folder.put("damaged.json", damaged),
                          m_folder.put("sound.json", (inHost ? run.deviceTrace() : run.hostTrace()).dump())});
    }

    static void verifyRecovered(const Analysis& analysis, std::uint64_t offset, std::string_view what)
    {
        QCOMPARE(problemKinds(analysis), QStringList{"damaged-json"});
        const Problem& problem = problemOf(analysis, ProblemKind::DamagedJson);
        QCOMPARE(problem.severity, Severity::Warning);
        QCOMPARE(problem.locations.size(), 1U);
        QCOMPARE(problem.locations[0].file, "damaged.json");
        QCOMPARE(problem.locations[0].offset, offset);
        VERIFY_CONTAINS(problem.locations[0].note, "recovered: " + std::string(what));
        QCOMPARE(analysis.summary->linkedHostOps, operatorCount);
        QCOMPARE(analysis.summary->linkedDeviceOps, 1U);
    }

    Folder m_folder;

private slots:
    void initTestCase() { setThreadCount(1); } // starting threads would take most of the time

    void unescapedNameComesOutAsTyped_data()
    {
        addColumns();
        for (const char* name :
             {R"(say "hi")", "\"", "5\" disk", R"(a", "b)", R"({"lr": 0.1, "opt": "sgd"})", R"(x["a"], y["b"])",
              R"(C:\data\new)", "ends\\", "\\user \"é\"", "two\nlines", "tab\there", "\x1b[31mred"})
            addRows(printable(name).c_str(), name, name);
        addRows("Latin-1", "caf\xE9", "caf\xEF\xBF\xBD");
    }
    void unescapedNameComesOutAsTyped()
    {
        QFETCH(const QByteArray, written);
        QFETCH(const QByteArray, expected);
        const TraceText text = textOfRow();
        const AnalysisPtr analysis =
            openTrace({m_folder.put("damaged.json", replaced(text.bytes, "LABEL", written.toStdString()))});
        const Trace& trace = *analysis->model->trace;
        const Op& label = opNamed(trace, expected.toStdString());
        QCOMPARE(&trace.ops[opNamed(trace, "aten::relu").parent], &label);
        QCOMPARE(textOf((label.record ? trace.recordJson(label) : trace.eventJson(label.event))["name"]),
                 expected.toStdString());
        QVERIFY(label.mended);
        const Problem& problem = problemOf(*analysis, ProblemKind::DamagedJson);
        QCOMPARE(problem.count, 1U);
        QCOMPARE(problem.locations[0].offset, text.records[indexOf(text, "LABEL")].offset());
    }

    void nameThatTheFilesSpellDifferentlyStillLinks_data()
    {
        QTest::addColumn<bool>("recordIds");
        QTest::addColumn<QByteArray>("inHost");
        QTest::addColumn<QByteArray>("inDevice");
        for (const bool ids : {true, false}) {
            QTest::addRow("backslash, ids %d", ids) << ids << QByteArray(R"(C:\data)") << QByteArray("C:/data");
            QTest::addRow("like an escape, ids %d", ids) << ids << QByteArray(R"(C:\temp)") << QByteArray("C:/temp");
            QTest::addRow("newline, ids %d", ids) << ids << QByteArray("a\nb") << QByteArray("unknown");
            QTest::addRow("quotes, ids %d", ids) << ids << QByteArray(R"(a "b")") << QByteArray(R"(a "b")");
        }
    }
    void nameThatTheFilesSpellDifferentlyStillLinks()
    {
        QFETCH(const bool, recordIds);
        QFETCH(const QByteArray, inHost);
        QFETCH(const QByteArray, inDevice);
        SyntheticRun run({.recordIds = recordIds});
        run.op("aten::empty").op("LABEL", 49 * microsecond).op("aten::sum");
        const AnalysisPtr analysis =
            openTrace({m_folder.put("host", replaced(run.hostTrace().dump(), "LABEL", inHost.toStdString())),
                       m_folder.put("device", replaced(run.deviceTrace().dump(), "LABEL", inDevice.toStdString()))});
        QCOMPARE(opNamed(*analysis->model->trace, inHost.toStdString()).duration, 50 * microsecond);
    }

    void damagedValueIsMended_data()
    {
        addColumns();
        addRows("inf", R"("x": inf, )", "a bare word");
        addRows("-inf and nan in a list", R"("x": [1, -inf, nan], )", "a bare word");
        addRows("no value", R"("Process Group Description": , )", "a key with no value");
        addRows("no value at the end", R"("x": {"y": }, )", "a key with no value");
        addRows("two commas", R"("x": 1,, )", "a surplus comma");
        addRows("comma before a bracket", R"("x": [1, 2,], )", "a surplus comma");
        addRows("comma behind a brace", R"("x": {, "y": 1}, )", "a surplus comma");
        addRows("no comma", R"("x": 1 )", "an absent comma");
        addRows("no comma behind a string", R"("x": "y" )", "an absent comma");
        addRows("no comma in a list", R"("x": [[1] [2]], )", "an absent comma");
        addRows("unescaped list of groups", R"("x": ["[{"pg_name": "0", "ranks": [0, 1]}]"], )", "a raw quote");
        addRows("escapes turned into slashes", R"("x": "{/"a/": /"b/"}", )", "a raw quote");
        addRows("path", "\"kernel_file\": \"C:\\Users\\me\", ", "a raw quote");
        addRows("raw newline", "\"x\": \"a\nb\", ", "a raw quote");
        addRows("cut character", "\"x\": \"\xE2\x82\", ", "bytes that are not UTF-8");
    }
    void damagedValueIsMended()
    {
        QFETCH(const QByteArray, written);
        QFETCH(const QByteArray, expected);
        TraceText text = textOfRow();
        const std::uint64_t offset = text.records[indexOf(text, "aten::mm")].offset();
        text.bytes.insert(offset + 1, written.toStdString());
        verifyRecovered(*openWithPartner(text.bytes), offset, expected.toStdString());
    }

    void wrongCommasBetweenRecordsCostNothing_data()
    {
        addColumns();
        addRows("none", "", "an absent comma");
        addRows("two", ",,", "a surplus comma");
    }
    void wrongCommasBetweenRecordsCostNothing()
    {
        QFETCH(const QByteArray, written);
        QFETCH(const QByteArray, expected);
        TraceText text = textOfRow();
        const std::uint64_t comma = text.records[2].offset() + text.records[2].size();
        text.bytes.replace(comma, 1, written.toStdString());
        verifyRecovered(*openWithPartner(text.bytes), comma, expected.toStdString());
    }

    void commaBehindTheLastRecordCostsNothing_data() { addEveryLayout(); }
    void commaBehindTheLastRecordCostsNothing()
    {
        TraceText text = textOfRow();
        const std::uint64_t end = text.records.back().offset() + text.records.back().size();
        verifyRecovered(*openWithPartner(text.bytes.insert(end, ",")), end, "a surplus comma");
    }

    void secondHeaderInMidFileCostsNothing_data() { addEveryLayout(); }
    void secondHeaderInMidFileCostsNothing()
    {
        TraceText text = textOfRow();
        const std::uint64_t offset = text.records[3].offset();
        text.bytes.insert(offset, text.bytes.substr(0, text.records[0].offset()));
        verifyRecovered(*openWithPartner(text.bytes), offset, "a second header");
    }

    void rawLogTextInTheHeaderCostsNothing_data() { addEveryLayout(); }
    void rawLogTextInTheHeaderCostsNothing()
    {
        const std::string log = "\"INFO\": [\"wrote \"trace.json\"\nat noon\"],";
        verifyRecovered(*openWithPartner(textOfRow().bytes.insert(1, log)), 0, "in the fields around the records");
    }

    void recordCutByAnotherIsLostAlone_data() { addEveryLayout(); }
    void recordCutByAnotherIsLostAlone()
    {
        const TraceText text = textOfRow();
        const std::size_t index = indexOf(text, "aten::relu");
        const RecordRef place = text.records[index];
        for (std::size_t kept = 1; kept < place.size(); ++kept) {
            const std::string start = text.bytes.substr(0, place.offset() + kept);
            if (start.ends_with("  "))
                continue;
            const AnalysisPtr analysis = openWithPartner(start + text.bytes.substr(text.records[index + 1].offset()));
            const Problem& problem = problemOf(*analysis, ProblemKind::DamagedJson);
            QVERIFY2(problem.count == 1, start.substr(place.offset()).c_str());
            QCOMPARE(problem.locations[0].offset, place.offset());
            QVERIFY(problem.locations[0].note.starts_with("lost"));
            QCOMPARE(countInBothTraces(*analysis), operatorCount - 1);
        }
    }

    void keysInsideAListCostOneRecord_data() { addEveryLayout(); }
    void keysInsideAListCostOneRecord()
    {
        TraceText text = textOfRow();
        const RecordRef place = text.records[indexOf(text, "aten::relu")];
        text.bytes.insert(place.offset() + place.size() - 1, R"(, "x": ["a": [], "b": []}, "y": [{"c": 1}], "z": [])");
        const AnalysisPtr analysis = openWithPartner(text.bytes);
        QCOMPARE(problemOf(*analysis, ProblemKind::DamagedJson).locations[0].offset, place.offset());
        QCOMPARE(countInBothTraces(*analysis), operatorCount - 1);
    }

    void killedWriterLeavesTheCompleteIterations_data()
    {
        addColumns();
        addRows("behind a comma", "");
        addRows("inside a record", "{\"id\": 9000, \"name\": \"aten::");
        addRows("before a block of zeros", QByteArray(4096, '\0'));
    }
    void killedWriterLeavesTheCompleteIterations()
    {
        QFETCH(const QByteArray, written);
        SyntheticRun run = trainingRun(2);
        run.begin("ProfilerStep#2").op("aten::empty").op("LAST").op("aten::mm", "sgemm", microsecond).end();
        const TraceText text = textOfRow(run);
        const std::size_t whole = indexOf(text, "LAST");
        const std::string bytes = text.bytes.substr(0, text.records[whole].offset()) + written.toStdString();
        const AnalysisPtr analysis = openWithPartner(bytes, run);
        const Problem& problem = problemOf(*analysis, ProblemKind::TruncatedFile);
        QCOMPARE(problem.count, whole);
        QCOMPARE(problem.locations[0].offset, bytes.size());
        VERIFY_CONTAINS(problem.cause, "Iterations 0 to 1 are complete");
        QVERIFY(!anyError(analysis->summary->problems));
        QVERIFY(!problemKinds(*analysis).contains("damaged-json"));
    }

    void cutGzipStreamKeepsWhatInflates_data() { addEveryLayout(); }
    void cutGzipStreamKeepsWhatInflates()
    {
        const TraceText text = textOfRow();
        const std::size_t border = text.records[4].offset();
        const std::string first = gzipped(text.bytes.substr(0, border));
        const std::string rest = gzipped(text.bytes.substr(border));
        std::size_t before = 4;
        for (std::size_t kept = 0; kept < rest.size(); ++kept) {
            const AnalysisPtr analysis = openWithPartner(first + rest.substr(0, kept));
            const std::size_t whole = problemOf(*analysis, ProblemKind::TruncatedFile).count;
            QVERIFY(whole >= std::exchange(before, whole));
        }
        QCOMPARE(before, text.records.size());
    }

    void wrongGzipChecksumIsReported_data() { addEveryLayout(); }
    void wrongGzipChecksumIsReported()
    {
        const TraceText text = textOfRow();
        std::string bytes = gzipped(text.bytes);
        bytes[bytes.size() - 6] ^= 1;
        verifyRecovered(*openWithPartner(bytes), text.bytes.size(), "the gzip checksum is wrong");
    }

    void signExtendedBytesBecomeTheirCharacter()
    {
        const std::string host = replaced(labelledRun().hostTrace().dump(), "LABEL", R"(caf\uffffffc3\uffffffa9)");
        QVERIFY(opNamed(*openTrace({m_folder.put("host", host)})->model->trace, "café").annotation);
    }

    void cutEtKeepsItsWholeNodes()
    {
        const Folder folder;
        labelledRun().write(folder.path());
        const Path et = folder.path() / "out.et";
        QCOMPARE(runCli({"export", folder.path(), "-o", et}).status, 0);
        const std::string bytes = contentOf(et);
        const Index nodes = openTrace({et})->model->trace->ops.size();
        const AnalysisPtr analysis = openTrace({folder.put("cut.et", bytes.substr(0, bytes.size() - 3))});
        QCOMPARE(problemOf(*analysis, ProblemKind::TruncatedFile).count, nodes - 1);
    }
};

TRACEMEND_SUITE(DamageTest)
#include "DamageTest.moc"
