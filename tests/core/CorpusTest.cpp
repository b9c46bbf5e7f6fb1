#include "tests/core/support/Corpus.h"
#include "core/import/files/Pairing.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/RandomRepairs.h"

#include <QDirIterator>

using namespace tracemend;
using namespace tracemend::test;

namespace {

std::string dlrmDeviceTrace(int rank)
{
    const QDir folder(corpus("public/dlrm-8-ranks").c_str());
    return folder.filePath(folder.entryList({QString("worker%1_*").arg(rank)}).value(0)).toStdString();
}

std::string dlrmHostTrace(int rank)
{
    return corpus("public/dlrm-8-ranks/dlrm_eg_" + std::to_string(rank) + ".json.gz");
}

std::string unzipped(const std::string& path)
{
    return runProgram("gzip", {"-dc", path}).out;
}

Strings absentFields(const Json& dump)
{
    Strings fields{"id",
                   "category",
                   "name",
                   "phase",
                   "inclusive_duration",
                   "exclusive_duration",
                   "timestamp",
                   "external_id",
                   "event_index",
                   "thread",
                   "parent",
                   "inter_thread_dependency",
                   "stream",
                   "rf_id",
                   "correlation"};
    std::erase_if(fields, [&](const std::string& field) { return dump.contains(field); });
    return fields;
}

} // namespace

/// Real traces, which are not part of the repository. The expected values are those of the corpus's README.
class CorpusTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { requireCorpus(); }

    void dlrmLinksAndReplays()
    {
        const Scratch scratch;
        const Json report = runCli({"export", corpus("public/dlrm-8-ranks"), "-o", scratch / "dlrm", "--json"}).json();
        COMPARE(report["written"].size(), 8);
        COMPARE(problemsOf(report), Strings{});
        const std::array deviceOps{261, 326, 262, 337, 273, 261, 262, 262};
        for (int rank = 0; rank < 8; ++rank) {
            const Json& own = report["ranks"][rank];
            const int early = rank == 1 || rank == 3 ? 64 : 0;
            COMPARE(own["linked_host_ops"], 1672);
            COMPARE(own["device_ops"], deviceOps.at(rank));
            COMPARE(own["linked_device_ops"], deviceOps.at(rank) - early);
            // The host trace has the sequence numbers 440 to 479, and the device trace those of the step after.
            Strings problems{"different-runs 1672"};
            if (early > 0)
                problems.emplace_back("unlinked-kernel 64");
            COMPARE(problemsOf(own), problems);
            const Json figures = checkEt({textOf(report["written"][rank]), "--device", dlrmDeviceTrace(rank)}).at(0);
            COMPARE(figures["measured_host_ops"], 1672);
            QVERIFY(rank != 1 || figures["replay_share_with_free_network"] < 0.7);
        }
    }

    void theRightOneOfFortyIterationsLinks()
    {
        const Json result = checkPair("public/linear-one-of-40");
        COMPARE(result["linked_host_ops"], 928);
        COMPARE(result["measured_host_ops"], 928);
        COMPARE(Et::parse(exportOne({corpus("public/linear-one-of-40")})).named("aten::linear").start,
                1689180448791649);
    }

    void simpleAddLinks()
    {
        const Json result = checkPair("public/simple-add");
        COMPARE(result["measured_host_ops"], 36);
        COMPARE(result["measured_device_ops"], 4);
    }

    void twoRunsOfResnetLinkByStructure()
    {
        const Json result = checkPair("public/resnet-two-runs");
        COMPARE(kindsOf(result), Strings{"different-runs"});
        COMPARE(result["host_ops"], 14389);
        COMPARE(result["measured_host_ops"], 14388);
        COMPARE(result["linked_device_ops"], 3774);
        COMPARE(result["collectives"].size(), 21);
        QVERIFY(std::abs(result["replay_error_like_astra_sim"].get<double>()) < 0.05);
    }

    void aDeviceTraceReplays_data()
    {
        QTest::addColumn<double>("shareWithFreeDevice");
        for (const char* name : {"alexnet-sync-events", "b200-all-gather", "categories-2021", "hip-graph",
                                 "multi-stream-sync", "rocm-mi250", "triton"})
            QTest::newRow(name) << 1.02;
        QTest::newRow("resnet-nanoseconds") << 0.55;
    }

    void aDeviceTraceReplays()
    {
        QFETCH(const double, shareWithFreeDevice);
        const std::string path = corpus("public/device-only/") + QTest::currentDataTag() + ".json.gz";
        const Json result = exportAndCheck({path}, path);
        COMPARE(result["measured_host_ops"], result["linked_host_ops"]);
        QVERIFY(result["replay_share_with_free_device"] < shareWithFreeDevice);
    }

    void everyPublicFileOpensAndExports_data()
    {
        QTest::addColumn<QString>("path");
        const QDir folder(corpus("public").c_str());
        for (QDirIterator files(folder.path(), QDir::Files, QDirIterator::Subdirectories); files.hasNext();) {
            const QString path = files.next();
            QTest::newRow(qPrintable(folder.relativeFilePath(path))) << path;
        }
    }

    void everyPublicFileOpensAndExports()
    {
        QFETCH(const QString, path);
        const Et et = Et::parse(exportOne({path.toStdString(), "--fix", "auto"}));
        COMPARE(et.faults(), Strings{});
        QVERIFY(!path.contains("host-only") || std::ranges::none_of(et.nodes, &ExportedNode::measured));
    }

    void kernelsWithNoLaunchAreCounted()
    {
        // Twenty collectives are in a group of 8 of the 16 ranks, which the trace does not name. And for
        // long intervals the trace has nothing on any stream, although work had been launched.
        COMPARE(problemsOf(rankReport("public/device-only/many-unlinked.json.gz")),
                Strings{"unlinked-kernel 872", "incomplete-communication 20", "unexplained-wait 216"});
    }

    void megatronAndParamOpenWithTheirCounts()
    {
        const Json megatron = check({corpus("public/megatron-tp2")});
        for (const Json& rank : megatron["ranks"]) {
            COMPARE(rank["linked_host_ops"], 1880);
            COMPARE(rank["device_ops"], 245);
        }
        const Json param = rankReport("public/linked-by-param");
        COMPARE(param["linked_host_ops"], 1415 - 3); // the process and its two threads have times too
        COMPARE(param["linked_device_ops"], 261);
        COMPARE(param["books"]["communication"]["exported"], 8);
    }

    void dlrmShowsWhoWaitedForWhom()
    {
        const Json list = runCli({"collectives", corpus("public/dlrm-8-ranks"), "--json"}).json()["collectives"];
        COMPARE(list.size(), 8);
        COMPARE(list[0]["last_rank"], 7);
        COMPARE(list[0]["transfer_us"], 9);
        COMPARE(std::lround(list[0]["wait_us"][1].get<double>() / 100), 76);
        COMPARE(list[7]["last_rank"], 4);
        COMPARE(list[7]["transfer_us"], 62);
    }

    void resnetHasItsIterationsAndItsSelfTime()
    {
        const Exports exports({corpus("public/resnet-two-runs")});
        std::vector<long> tenthsOfMillisecond;
        for (const Json& iteration : exports.report["ranks"][0]["iterations"])
            tenthsOfMillisecond.push_back(std::lround(iteration["replay"]["measured_us"].get<double>() / 100));
        COMPARE(tenthsOfMillisecond, std::vector{2224, 2198, 2250});
        std::int64_t selfTime = 0;
        for (const ExportedNode& node : exports.ranks[0].nodes)
            selfTime += node.name == "aten::convolution_backward" ? node.duration : 0;
        QVERIFY2(std::abs(selfTime - 38'300) < 400, qPrintable(QString::number(selfTime)));
    }

    void allReducesOfOtherLibrariesAreFound()
    {
        const Strings found = Exports({corpus("public/device-only/b200-all-gather.json.gz")}).communication();
        COMPARE(std::ranges::count(found, "all-reduce 5114880"), 37);
        COMPARE(std::ranges::count(found, "all-reduce 5455872"), 36);
    }

    void megatronHasItsAllReducesAlsoOnceConverted()
    {
        for (const char* folder : {"public/megatron-tp2", "public/et/megatron-converted"}) {
            const Exports exports({corpus(folder), "--fix", "auto"});
            for (const std::size_t rank : {0U, 1U}) {
                const Strings found = exports.communication(rank);
                COMPARE(found.size(), 13);
                COMPARE(std::ranges::count(found, "all-reduce 24576"), 10);
                COMPARE(std::ranges::count(found, "all-reduce 2048"), 3);
            }
        }
    }

    void etsHaveTheirFindings()
    {
        const Json faulty = rankReport("public/et/self-dependencies.0.et.gz");
        for (const char* problem : {"cycle 383", "dangling-dependency 1277"})
            COMPARE(std::ranges::count(problemsOf(faulty), problem), 1);
        COMPARE(faulty["books"]["communication"]["left_out"]["host_operator"], 14);
        VERIFY_CONTAINS(jsonText(faulty["problems"]), "417 cycles");

        const Json sound = check({corpus("public/et/two-ranks.0.et.gz"), corpus("public/et/two-ranks.1.et.gz")});
        COMPARE(problemsOf(sound), Strings{});
        for (const int rank : {0, 1}) {
            COMPARE(sound["ranks"].at(rank)["nodes"], 1634);
            COMPARE(problemsOf(sound["ranks"][rank]), Strings{});
        }
    }

    void astraSimGetsTheRecordedCommunication_data()
    {
        QTest::addColumn<int>("ranks");
        QTest::addColumn<int>("steps");
        QTest::addColumn<QString>("collectives");
        QTest::addColumn<QString>("sends");
        QTest::newRow("public/dlrm-8-ranks")
            << 8 << 1 << "[[6,24576],[6,192],[6,1536],[6,13568],[0,1576964],[6,24576],[0,448],[0,907840]]"
            << "[]";
        // The last is the stand-in for the barrier.
        QTest::newRow("recorded/gloo-2-ranks") << 2 << 3 << "[[0,38440],[2,1024],[5,4000],[0,4]]"
                                               << "[[1,4000]]";
    }

    void astraSimGetsTheRecordedCommunication()
    {
        QFETCH(const int, ranks);
        QFETCH(const int, steps);
        QFETCH(const QString, collectives);
        QFETCH(const QString, sends);
        const auto inEachStep = [steps](const QString& list) {
            Json all = Json::array();
            for (int step = 0; step < steps; ++step)
                std::ranges::copy(parseJson(list.toStdString()), std::back_inserter(all));
            return all;
        };
        for (const char* host : {"keep", "drop"}) {
            const Scratch scratch;
            const Outcome outcome = runCli({"export", corpus(QTest::currentDataTag()), "-o", scratch / "run",
                                            "--target", "astra-sim", "--host", host, "--json"});
            auto arguments = outcome.json()["written"].get<Strings>();
            COMPARE(arguments.size(), ranks + 4); // with the groups and three configurations
            arguments.resize(static_cast<std::size_t>(ranks));
            arguments.emplace_back("--astra-sim");
            const Json figures = checkEt(arguments);
            for (const Json& rank : figures)
                COMPARE(rank["collectives"], inEachStep(collectives));
            COMPARE(figures.at(0)["sends"], inEachStep(sends));
        }
    }

    void linkedJsonGivesTheSameGraph()
    {
        const Scratch scratch;
        COMPARE(runCli({"link", "--et-file", dlrmHostTrace(1), "--kineto-file", dlrmDeviceTrace(1), "--output-file",
                        scratch / "linked.json"})
                    .status,
                0);
        const Et direct = Et::parse(exportOne({dlrmHostTrace(1), dlrmDeviceTrace(1)}));
        const Et linked = Et::parse(exportOne({scratch / "linked.json"}));
        COMPARE(linked.nodes.size(), direct.nodes.size());
        for (const ExportedNode& node : direct.nodes) {
            const ExportedNode& twin = linked.withId(node.id);
            COMPARE((Json{twin.name, twin.duration, twin.dataDeps}), Json{node.name, node.duration, node.dataDeps});
        }
    }

    void anyOf256IterationsIsKept()
    {
        const Json iterations = rankReport("recorded/256-iterations")["iterations"];
        COMPARE(iterations.size(), 257);
        for (std::size_t at = 0; at < 256; ++at) {
            COMPARE(iterations[at]["host_ops"], 125);
            COMPARE(iterations[at]["partial"], false);
        }
        COMPARE(iterations[256]["partial"], true);
        const Et et = Et::parse(exportOne({corpus("recorded/256-iterations"), "--iterations", "2"}));
        COMPARE(et.measuredNames(false).size(), 125);
        COMPARE(et.faults(), Strings{});
    }

    void damageToARealTraceIsOneCountedProblem_data()
    {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("category");
        QTest::addColumn<QString>("change");
        QTest::newRow("launch deleted") << "unlinked-kernel"
                                        << "kernel"
                                        << "";
        QTest::newRow("ts 0") << "no-valid-timestamp"
                              << "kernel"
                              << R"({"ts": 0})";
        QTest::newRow("no ts") << "no-valid-timestamp"
                               << "kernel"
                               << R"({"ts": null})";
        QTest::newRow("negative dur") << "no-valid-timestamp"
                                      << "kernel"
                                      << R"({"dur": -3})";
        QTest::newRow("no args") << "missing-metadata"
                                 << "cpu_op"
                                 << R"({"args": null})";
    }

    void damageToARealTraceIsOneCountedProblem()
    {
        QFETCH(const QString, kind);
        QFETCH(const QString, category);
        QFETCH(const QString, change);
        Json device = parseJson(unzipped(dlrmDeviceTrace(2)));
        Json victim;
        for (const int nth : {40, 90, 140}) {
            Json& event = *std::ranges::find_if(device["traceEvents"], [&, seen = 0](const Json& each) mutable {
                return member(each, "cat") == category.toStdString() && seen++ == nth;
            });
            victim = event;
            if (change.isEmpty())
                loseLaunch(device, event);
            else
                event.merge_patch(parseJson(change.toStdString()));
        }
        const Document document(Strings{unzipped(dlrmHostTrace(2)), jsonText(device)});
        COMPARE(document.problems(), Strings{"different-runs 1672", kind.toStdString() + " 3"});
        COMPARE(document.summary().linkedHostOps, 1672);

        Strings arguments{"dump", document.folder(), "--correlation", textOf(victim["args"]["correlation"])};
        if (category != "kernel") {
            const auto& ops = document.summary().problems.back().ops;
            const auto same = std::ranges::find(ops, victim["ts"].get<Nanos>() * us,
                                                [&](OpIndex op) { return document.trace().ops[op].start; });
            QVERIFY(same != ops.end());
            arguments = {"dump", document.folder(), "--host-id", std::to_string(document.trace().ops[*same].id)};
        }
        const Json dump = runCli(arguments).json().at(0);
        COMPARE(absentFields(dump), Strings{});
        COMPARE(dump["name"], victim["name"]);
        COMPARE(dump["thread"], victim["tid"]);
    }
    void repairsOfRealTracesGiveTheGraphOfAFreshBuild_data()
    {
        QTest::addColumn<QString>("folder");
        for (const char* folder : {"public/dlrm-8-ranks", "public/resnet-two-runs", "recorded/gloo-2-ranks",
                                   "recorded/cycle", "public/device-only/hip-graph.json.gz"})
            QTest::newRow(folder) << folder;
    }

    void repairsOfRealTracesGiveTheGraphOfAFreshBuild()
    {
        QFETCH(const QString, folder);
        const Inputs inputs = findInputs(std::vector<Path>{corpus(folder.toStdString())});
        Strings files;
        for (const Path& path : Inputs{{inputs.ranks.back()}}.paths())
            files.push_back(readFile(path));
        Document document(files);
        Dice dice(1);
        COMPARE(repairAtRandom(document, dice, std::max(10, qEnvironmentVariableIntValue("TRACEMEND_SEEDS"))), "");
    }
};

TRACEMEND_SUITE(CorpusTest)
#include "CorpusTest.moc"
