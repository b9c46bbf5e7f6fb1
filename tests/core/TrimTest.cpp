#include "core/base/OutputFile.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Cli.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

#include <fmt/format.h>

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// What an ET says of each measured node, apart from its place in the file.
Strings measuredNodes(const Et& et)
{
    Strings nodes;
    for (const ExportedNode& node : et.nodes) {
        if (node.measured())
            nodes.push_back(fmt::format("{} {} {} {} {}", node.name, jsonText(node["host_id"]),
                                        jsonText(node["correlation"]), jsonText(node["start_ns"]),
                                        jsonText(node["inclusive_ns"])));
    }
    std::ranges::sort(nodes);
    return nodes;
}

} // namespace

/// The host and device traces that `trim` writes.
class TrimTest : public QObject {
    Q_OBJECT

private slots:
    void eachIterationOpensAsItWasTrimmed_data()
    {
        QTest::addColumn<QString>("capture");
        for (const char* capture :
             {"recorded/forked-workers", "recorded/odd-names", "recorded/gloo-2-ranks", "public/resnet-two-runs"})
            QTest::newRow(capture) << QString::fromStdString(corpus(capture));
    }

    void eachIterationOpensAsItWasTrimmed()
    {
        QFETCH(const QString, capture);
        const std::string input = capture.toStdString();
        if (!std::filesystem::exists(input))
            QSKIP("the corpus is not there");

        const std::size_t count = check({input, "--fix", "auto"})["ranks"][0]["iterations"].size();
        QVERIFY(count > 1);
        for (std::size_t iteration = 0; iteration < count; ++iteration) {
            const Scratch folder;
            const std::string kept = std::to_string(iteration);
            COMPARE(runCli({"trim", input, "--fix", "auto", "--iterations", kept, "-o", folder.path()}).status, 0);
            Strings load = filesOf(folder.path(), "");
            load.insert(load.begin(), {"-c", "import json, sys; [json.load(open(name)) for name in sys.argv[1:]]"});
            COMPARE(runProgram("python3", load).err, "");

            const Exports direct({input, "--fix", "auto", "--iterations", kept});
            const Exports reopened({folder.path()});
            COMPARE(reopened.ranks.size(), direct.ranks.size());
            Strings differing;
            std::ranges::set_symmetric_difference(measuredNodes(reopened.ranks[0]), measuredNodes(direct.ranks[0]),
                                                  std::back_inserter(differing));
            COMPARE(differing, Strings{});
        }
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
