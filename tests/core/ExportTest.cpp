#include "core/sample/Samples.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// All of an ET but the ids of the host trace, which linked JSON numbers anew.
Strings graphOf(const Et& et)
{
    Strings lines;
    for (const ExportedNode& node : et.nodes)
        lines.push_back(jsonText({node.name, node.type, node.start, node.duration, node.controlDeps, node.dataDeps,
                                  node["origin"], node["stream"], node["comm_size"], node.inputs}));
    return lines;
}

ExportedNode foreignNode(std::uint64_t id, const std::string& name, std::vector<std::uint64_t> dependencies,
                         bool onHost)
{
    return {.id = id,
            .name = name,
            .dataDeps = std::move(dependencies),
            .duration = 10,
            .attributes = {{"is_cpu_op", onHost}}};
}

void addSeeds()
{
    QTest::addColumn<int>("seed");
    for (int seed = 0; seed < std::max(24, qEnvironmentVariableIntValue("TRACEMEND_SEEDS")); ++seed)
        QTest::addRow("%d", seed) << seed;
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void nodesHaveTheConvertersAttributes()
    {
        const SyntheticRun run = simpleRun(1);
        Json host = run.hostTrace();
        Json device = run.deviceTrace();
        const Et et = Document(run).exported();
        const ExportedNode& op = et.named("aten::relu");
        const ExportedNode& kernel = et.named("relu");
        for (const Json& attribute : recordNamed(host, "aten::relu")["attrs"])
            COMPARE(op.attributes.at(textOf(attribute["name"])), attribute["value"]);
        COMPARE(op["host_id"], recordNamed(host, "aten::relu")["id"]);
        COMPARE(op.inputs, "[[" + textOf(op["host_id"]) + ", " + textOf(op["host_id"]) + ", 0, 1024, 4, 'cuda:0']]");
        COMPARE(kernel.inputs, op.inputs);
        COMPARE(kernel["stream"], SyntheticRun::computeStream);
        COMPARE(kernel["correlation"], recordNamed(device, "relu")["args"]["correlation"]);
        COMPARE(kernel.start, recordNamed(device, "relu")["ts"]);
        COMPARE(kernel.duration, 20);
    }

    void theNumberOfThreadsChangesNoByte()
    {
        const Scratch scratch;
        simpleRun(1500).write(scratch.path()); // enough for several blocks to read and batches to write
        const std::string one = exportOne({scratch.path(), "--threads", "1"});
        COMPARE(Et::parse(one).measuredNames(true).size(), 1500 * 3);
        QVERIFY(exportOne({scratch.path(), "--threads", "2"}) == one);
        QVERIFY(exportOne({scratch.path(), "--threads", "8"}) == one);
    }

    void linkedJsonGivesTheGraphOfADirectExport_data() { addSeeds(); }
    void linkedJsonGivesTheGraphOfADirectExport()
    {
        QFETCH(const int, seed);
        const Scratch scratch;
        randomRun(seed).write(scratch / "pair");
        COMPARE(runCli({"link", "--chakra-host-trace", scratch / "pair/host.0.json", "--chakra-device-trace",
                        scratch / "pair/device.0.json", "--rank", "0", "--output-file", scratch / "linked.json"})
                    .status,
                0);
        COMPARE(runCli({"convert", "PyTorch", "--input", scratch / "linked.json", "--output", scratch / "out"}).status,
                0);
        const Strings direct = graphOf(Et::parse(exportOne({scratch / "pair"})));
        const Strings converted = graphOf(Et::read(scratch / "out"));
        for (std::size_t at = 0; at < std::min(direct.size(), converted.size()); ++at)
            COMPARE(converted[at], direct[at]);
        COMPARE(converted.size(), direct.size());
    }

    void ourOwnEtIsSoundAndExportsUnchanged_data() { addSeeds(); }
    void ourOwnEtIsSoundAndExportsUnchanged()
    {
        QFETCH(const int, seed);
        const std::string bytes = Document(randomRun(seed)).exportedBytes();
        const Document again(Strings{bytes});
        COMPARE(again.problems(), Strings{});
        QVERIFY(again.exportedBytes() == bytes);
    }

    void droppingTheHostKeepsTheOrderOfKernels_data() { addSeeds(); }
    void droppingTheHostKeepsTheOrderOfKernels()
    {
        QFETCH(const int, seed);
        const Document document(randomRun(seed));
        const Et whole = document.exported();
        const Et device = Et::parse(exportOne({document.folder(), "--host", "drop"}));
        COMPARE(device.faults(), Strings{});
        QVERIFY(std::ranges::all_of(device.nodes, &ExportedNode::onDevice));
        COMPARE(device.measuredNames(true), whole.measuredNames(true));
        for (std::size_t at = 1; at < device.nodes.size(); ++at) {
            const ExportedNode& later = device.nodes[at];
            const ExportedNode& earlier = device.nodes[at - std::min<std::size_t>(at, 1 + at % 4)];
            COMPARE(device.dependsOn(later, earlier),
                    whole.dependsOn(whole.withId(later.id), whole.withId(earlier.id)));
        }
    }

    void droppingTheHostInventsNoStream()
    {
        const Et original{{foreignNode(1, "host", {}, true), foreignNode(2, "left", {1}, false),
                           foreignNode(3, "right", {1}, false)}};
        const Et et = Et::parse(exportOne({Document(Strings{original.bytes()}).folder(), "--host", "drop"}));
        COMPARE(et.nodes.size(), 2);
        QVERIFY(!et.dependsOn(et.named("right"), et.named("left")));
    }

    void aRepairedEtKeepsUnknownAttributes()
    {
        Et original{{foreignNode(5, "first", {5, 99}, true), foreignNode(6, "last", {7}, false),
                     foreignNode(7, "middle", {5}, true)}};
        const Json unknown = {{"num_ops", 123}, {"vendor_note", "kept"}, {"ratio", 0.25}, {"tags", Strings{"a", "b"}}};
        for (ExportedNode& node : original.nodes)
            node.attributes.update(unknown);
        Document document(Strings{original.bytes()});
        COMPARE(document.problems(), Strings{"cycle 1", "dangling-dependency 1"});
        document.fix();
        const Et et = document.exported();
        COMPARE(et.faults(), Strings{});
        COMPARE(et.nodes.size(), 3);
        QVERIFY(et.dependsOn(et.named("last"), et.named("first")));
        for (const ExportedNode& node : et.nodes) {
            for (const auto& item : unknown.items())
                COMPARE(node[item.key().c_str()], item.value());
        }
    }

    void theSampleHasItsProblemsAndFixesThem()
    {
        const Scratch scratch;
        COMPARE(runCli({"sample", scratch / "in"}).status, 0);
        COMPARE(problemsOf(check({scratch / "in"})["ranks"][0]),
                Strings{"unlinked-kernel 3", "unlinked-kernel 2", "no-valid-timestamp 1"});
        const Json fixed = runCli({"export", scratch / "in", "-o", scratch / "new/folder/run", "--fix", "auto",
                                   "--save-repairs", scratch / "repairs.json", "--json"})
                               .json();
        COMPARE(problemsOf(fixed["ranks"][0]), Strings{});
        COMPARE(fixed["written"], Strings{scratch / "new/folder/run.0.et", scratch / "new/folder/run.1.et"});
        QVERIFY(exportOne({scratch / "in", "--rank", "0", "--repairs", scratch / "repairs.json"}) ==
                readFile(scratch / "new/folder/run.0.et"));
    }

    void anErrorLeavesNoEtButAReport()
    {
        const Scratch scratch;
        writeSample(Sample::Cycle, scratch / "in");
        const Outcome outcome =
            runCli({"export", scratch / "in", "-o", scratch / "out.et", "--report", scratch / "report.json"});
        COMPARE(outcome.status, 1);
        VERIFY_CONTAINS(outcome.err, "--fix auto");
        QVERIFY(!std::filesystem::exists(scratch / "out.et"));
        COMPARE(problemOf(parseJson(readFile(scratch / "report.json"))["ranks"][0], "cycle")["severity"], "error");
        COMPARE(Et::parse(exportOne({scratch / "in", "--fix", "auto"})).faults(), Strings{});
    }

    void aWrongCallNamesItsCause_data()
    {
        QTest::addColumn<QString>("arguments");
        QTest::addColumn<QString>("message");
        QTest::newRow("absent file") << "check @/nothing"
                                     << "nothing";
        QTest::newRow("iteration") << "check @ --iterations 2"
                                   << "no iteration 2";
        QTest::newRow("range") << "check @ --iterations 1-0"
                               << "N or A-B";
        QTest::newRow("annotation") << "check @ --annotation Nowhere"
                                    << "Nowhere";
        QTest::newRow("rank") << "check @ --rank 5"
                              << "no rank 5";
        QTest::newRow("target") << "check @ --target other"
                                << "other";
        QTest::newRow("id") << "dump @ --host-id 9999"
                            << "9999";
        QTest::newRow("one file") << "export @ -o @/out.et"
                                  << "2 ranks";
        QTest::newRow("over an input") << "check @ --report @/host.0.json"
                                       << "input";
        QTest::newRow("picture") << "visualize --input_filename @/a.et --output_filename @/a.png"
                                 << ".graphml";
    }

    void aWrongCallNamesItsCause()
    {
        QFETCH(QString, arguments);
        QFETCH(const QString, message);
        const Scratch scratch;
        for (int rank = 0; rank < 2; ++rank)
            simpleRun(2, {.rank = rank, .worldSize = 2}).write(scratch.path());
        Strings words;
        for (QString word : arguments.split(' '))
            words.push_back(word.replace('@', scratch.path().c_str()).toStdString());
        const Outcome outcome = runCli(words);
        COMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, message.toStdString());
    }

    void linkTakesParamsFlags()
    {
        const Scratch scratch;
        simpleRun(1).write(scratch.path());
        COMPARE(runCli({"link", "--et-file", scratch / "host.0.json", "--kineto-file", scratch / "device.0.json",
                        "--exact-match"})
                    .status,
                0);
        Json linked = parseJson(readFile(scratch / "host.0_plus.json"));
        COMPARE(recordNamed(linked, "gemm")["ctrl_deps"], recordNamed(linked, "aten::addmm")["id"]);
        COMPARE(recordNamed(linked, "gemm")["inclusive_dur"], 100);
        COMPARE(recordNamed(linked, "gemm")["cat"], "kernel");
    }

    void anOldSendRecvKernelGetsTheNameThatTheConverterKnows()
    {
        const SyntheticRun run = SyntheticRun({.worldSize = 1}).communicate({{"all_to_all", 4096}}, 50 * us);
        Json device = run.deviceTrace();
        recordNamed(device, "ncclDevKernel_SendRecv")["name"] = "ncclKernel_SendRecv_RING";
        const Scratch scratch;
        COMPARE(runCli({"link", "--et-file", scratch.write("host.json", jsonText(run.hostTrace())), "--kineto-file",
                        scratch.write("device.json", jsonText(device))})
                    .status,
                0);
        Json linked = parseJson(readFile(scratch / "host_plus.json"));
        COMPARE(recordNamed(linked, "ncclDevKernel_SendRecv_RING")["recorded_name"], "ncclKernel_SendRecv_RING");
        COMPARE(Document(linked).exported().measuredNames(true), Strings{"ncclKernel_SendRecv_RING"});
    }

    void anEtIsWrittenAsText_data()
    {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("name");
        QTest::newRow("out.json") << "jsonize"
                                  << "\"name\": \"say \\\"<hi>\\\"\"";
        QTest::newRow("out.dot") << "visualize"
                                 << "say \\\"";
        QTest::newRow("out.graphml") << "visualize"
                                     << "&lt;hi&gt;";
    }

    void anEtIsWrittenAsText()
    {
        QFETCH(const QString, command);
        QFETCH(const QString, name);
        const Scratch scratch;
        const Et et{{foreignNode(1, "say \"<hi>\"", {}, true), foreignNode(2, "answer", {1}, true)}};
        const std::string output = scratch / QTest::currentDataTag();
        COMPARE(runCli({command.toStdString(), "--input_filename", scratch.write("in.et", et.bytes()),
                        "--output_filename", output})
                    .status,
                0);
        VERIFY_CONTAINS(readFile(output), name.toStdString());
        VERIFY_CONTAINS(readFile(output), "answer");
    }
};

TRACEMEND_SUITE(ExportTest)
#include "ExportTest.moc"
