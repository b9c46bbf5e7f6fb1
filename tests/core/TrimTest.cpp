#include "core/base/OutputFile.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Cli.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Laws.h"
#include "tests/core/support/RandomRepairs.h"
#include "tests/core/support/Runs.h"

#include <fmt/format.h>

using namespace tracemend;
using namespace tracemend::test;

/// The host and device traces that `trim` writes.
class TrimTest : public QObject {
    Q_OBJECT

private slots:
    void trimAndExportIsExport_data() { addRowForEachCapture(); }

    void trimAndExportIsExport() { COMPARE(compareWithTrimmed(corpus(QTest::currentDataTag())), ""); }

    void thatHoldsUnderRepairsOfEachKind()
    {
        for (int seed = 0; seed < std::max(120, qEnvironmentVariableIntValue("TRACEMEND_SEEDS")); ++seed) {
            Document document(damagedRun(seed));
            if (document.trace().deviceFiles.empty())
                continue;
            Dice dice(seed);
            for (int round = 0; round < 4; ++round) {
                if (const Repair repair = randomRepair(document, dice); !repair.as<action::SetTrim>())
                    document.apply(repair);
            }
            const Scratch saved;
            const std::string difference = compareWithTrimmed(
                document.folder(), {"--repairs", saved.write("repairs.json", document.savedRepairs())});
            QVERIFY2(difference.empty(),
                     fmt::format("{}: {} under {}", seed, difference, document.savedRepairs()).c_str());
        }
    }

    void theTracesAreValidAndSoundWithoutTheirTables()
    {
        for (const char* capture : {"recorded/odd-names", "parallel/checkpoint-single", "parallel/coalesced"}) {
            const Scratch folder;
            COMPARE(runCli({"trim", corpus(capture), "--iterations", "1", "-o", folder.path()}).status, 0);
            for (const char* name : {"host.0.json", "device.0.json"})
                QVERIFY(parseJson(readFile(folder / name)).is_object());

            QVERIFY(std::filesystem::remove(folder / "trim.0.tracemend"));
            const Json report = check({folder.path()});
            VERIFY_CONTAINS(jsonText(report["notes"]), "trim.0.tracemend is not there");
            // Only the tables say which events lost their records to an exception.
            const bool unwinds = contains(capture, "checkpoint");
            COMPARE(problemsOf(report["ranks"][0]), unwinds ? Strings{"unmatched-event 6"} : Strings{});
        }
    }

    void tablesThatWereChangedAreNotUsed()
    {
        const Scratch folder;
        runCli({"trim", corpus("recorded/clean"), "--iterations", "1", "-o", folder.path()});
        std::string tables = readFile(folder / "trim.0.tracemend");
        tables[tables.find("aten::")] = 'b';
        folder.write("trim.0.tracemend", tables);
        VERIFY_CONTAINS(runCli({"check", folder.path()}).out, "has been changed");
    }

    void aTrimOfVersion1OpensWhole()
    {
        const Exports exports({TRACEMEND_TEST_DATA "/trim-version-1"});
        COMPARE(exports.report["notes"], Json::array());
        COMPARE(exports.ranks[0].named("gemm")["origin"], "edited");
        COMPARE(exports.communication(), Strings{"all-reduce 4194304"});
    }

    void optionsThatATrimWouldIgnoreAreRefused()
    {
        const Scratch out;
        COMPARE(runCli({"trim", corpus("recorded/clean"), "--host", "drop", "-o", out.path()}).status, 2);
    }

    void soundRecordsKeepTheirBytes()
    {
        const Scratch folder;
        const Scratch out;
        simpleRun(2).write(folder.path());
        COMPARE(runCli({"trim", folder.path(), "-o", out.path()}).status, 0);
        for (const char* name : {"host.0.json", "device.0.json"}) {
            const Json original = parseJson(readFile(folder / name));
            const std::string written = readFile(out / name);
            const Json& records = original.contains("nodes") ? original["nodes"] : original["traceEvents"];
            QVERIFY(records.size() > 10);
            for (const Json& record : records)
                VERIFY_CONTAINS(written, jsonText(record));
        }
    }

    void theInputsAreNeverReplaced()
    {
        const Scratch folder;
        simpleRun(2).write(folder.path());
        const std::string before = readFile(folder / "host.0.json");
        COMPARE(runCli({"trim", folder.path(), "--iterations", "0", "-o", folder.path()}).status, 2);
        QVERIFY(readFile(folder / "host.0.json") == before);
    }

    void linkedJsonKeepsItsRankWhenItsKeysAreReordered()
    {
        const Scratch out;
        const std::string capture = corpus("recorded/clean");
        runCli({"link", "--chakra-host-trace", capture + "/host.json.gz", "--chakra-device-trace",
                capture + "/device.json.gz", "--rank", "1", "--output-file", out / "linked.json"});
        writeFile(out / "sorted.json", nlohmann::json::parse(readFile(out / "linked.json")).dump(2));
        QCOMPARE(check({out / "sorted.json"})["ranks"][0]["rank"].get<int>(), 1);

        const Json linked = parseJson(readFile(out / "linked.json"));
        Json moved = {{"schema", linked["schema"]}, {"nodes", linked["nodes"]}};
        moved.update(linked);
        writeFile(out / "moved.json", jsonText(moved));
        QCOMPARE(check({out / "moved.json"})["ranks"][0]["rank"].get<int>(), 1);
    }

    void linkedJsonHasTheStridesThatParamReads()
    {
        const Scratch out;
        const std::string capture = corpus("recorded/clean");
        runCli({"link", "--et-file", capture + "/host.json.gz", "--kineto-file", capture + "/device.json.gz",
                "--output-file", out / "linked.json"});
        const Json linked = parseJson(readFile(out / "linked.json"));
        QVERIFY(linked["nodes"].size() > 300);
        for (const Json& node : linked["nodes"])
            QVERIFY(node["inputs"].contains("strides") && node["outputs"].contains("strides"));
    }
};

TRACEMEND_SUITE(TrimTest)
#include "TrimTest.moc"
