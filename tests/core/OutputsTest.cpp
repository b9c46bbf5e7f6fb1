#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

#include <QDir>

using namespace tracemend;
using namespace tracemend::test;

namespace {

void writeJob(const Scratch& folder, int ranks)
{
    for (int rank = 0; rank < ranks; ++rank)
        simpleRun(2, {.rank = rank, .worldSize = ranks}).write(folder.path());
}

Strings namesIn(const Scratch& folder)
{
    Strings names;
    for (const QString& name : QDir(folder.path().c_str()).entryList(QDir::Files | QDir::Hidden))
        names.push_back(name.toStdString());
    return names;
}

} // namespace

/// Outputs replace only our own files, and folders are read as users have them.
class OutputsTest : public QObject {
    Q_OBJECT

private slots:
    void aCaptureIsNeverReplaced()
    {
        const Scratch first;
        const Scratch other;
        writeJob(first, 1);
        writeJob(other, 1);
        const std::string before = readFile(other / "host.0.json");
        for (const Strings& command : {Strings{"trim", first.path(), "-o", other.path()},
                                       Strings{"check", first.path(), "--report", other / "host.0.json"}}) {
            const Outcome outcome = runCli(command);
            COMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, "host.0.json is a host trace that Tracemend did not write");
        }
        QVERIFY(readFile(other / "host.0.json") == before);
    }

    void anEtOfAnotherToolIsNeitherReplacedNorRemoved()
    {
        const Scratch job;
        const Scratch out;
        writeJob(job, 1);
        const Et foreign{{{.id = 1, .name = "gemm"}}};
        out.write("run.1.et", foreign.bytes());
        VERIFY_CONTAINS(runCli({"export", job.path(), "-o", out / "run"}).out, "1 other rank");
        out.write("run.0.et", foreign.bytes());
        COMPARE(runCli({"export", job.path(), "-o", out / "run"}).status, 2);
    }

    void aWholeJobReplacesOurEarlierOneWhole()
    {
        const Scratch large;
        const Scratch small;
        const Scratch ets;
        const Scratch traces;
        writeJob(large, 3);
        writeJob(small, 1);
        runCli({"export", large.path(), "--target", "astra-sim", "-o", ets / "run"});
        runCli({"trim", large.path(), "--iterations", "1", "-o", traces.path()});

        runCli({"export", large.path(), "--rank", "1", "-o", ets / "run"});
        COMPARE(namesIn(ets).size(), 3 + 4);
        runCli({"export", small.path(), "-o", ets / "run"});
        COMPARE(namesIn(ets), Strings{"run.0.et"});
        runCli({"trim", small.path(), "-o", traces.path()});
        COMPARE(namesIn(traces), Strings{"device.0.json", "host.0.json"});
    }

    void ranksThatAreGivenOneByOneShareTheirOutput()
    {
        const Scratch job;
        const Scratch ets;
        const Scratch traces;
        writeJob(job, 2);
        for (const char* device : {"device.0.json", "device.1.json"}) {
            runCli({"export", job / device, "-o", ets / "run"});
            runCli({"trim", job / device, "-o", traces.path()});
        }
        COMPARE(namesIn(ets), Strings{"run.0.et", "run.1.et"});
        COMPARE(namesIn(traces), Strings{"device.0.json", "device.1.json"});
    }

    void foldersGiveTheirRanksAndIterations_data()
    {
        QTest::addColumn<std::vector<int>>("ranks");
        QTest::addColumn<int>("iterations");
        QTest::addColumn<Strings>("problems");
        QTest::newRow("step-folders-false-missing-trace") << std::vector{0, 1} << 2 << Strings{};
        QTest::newRow("cycles-refused-backward-first") << std::vector{0} << 2 << Strings{};
        QTest::newRow("two-runs-in-one-folder") << std::vector{0, 1, 2, 3} << 3 << Strings{"rank-mismatch 1"};
        QTest::newRow("rank-folders-same-pid") << std::vector{0, 1} << 1 << Strings{};
        QTest::newRow("pid-in-name-taken-for-rank") << std::vector{0} << 1 << Strings{};
        QTest::newRow("fused-ranks-by-args") << std::vector{0, 1} << 1 << Strings{};
        QTest::newRow("one-rank-metadata-only") << std::vector{0, 2} << 1 << Strings{"rank-mismatch 1"};
        QTest::newRow("vllm-detailed-step-names") << std::vector{0} << 3 << Strings{};
        QTest::newRow("xpu-driver-false-missing-work") << std::vector{0, 1} << 1 << Strings{};
    }

    void foldersGiveTheirRanksAndIterations()
    {
        QFETCH(const std::vector<int>, ranks);
        QFETCH(const int, iterations);
        QFETCH(const Strings, problems);
        const Json report = check({corpus(std::string("cases/") + QTest::currentDataTag())});
        COMPARE(problemsOf(report), problems);
        COMPARE(report["ranks"].size(), ranks.size());
        for (std::size_t at = 0; at < ranks.size(); ++at) {
            COMPARE(report["ranks"][at]["rank"], ranks[at]);
            COMPARE(report["ranks"][at]["iterations"].size(), iterations);
            COMPARE(problemsOf(report["ranks"][at]), Strings{});
        }
    }

    void severalCyclesExportForASimulator()
    {
        const Exports exports({corpus("cases/step-folders-false-missing-trace"), "--target", "astra-sim"});
        VERIFY_NEAR(exports.report["simulator"]["predicted_us"], 2 * 164, 0.03);
    }

    void theOrderOfHostRecordsAndTheSpellingOfShapesDoNotMatter()
    {
        const std::string job = corpus("parallel/coalesced");
        const Scratch folder;
        for (const std::string& path : filesOf(job, "")) {
            if (!path.ends_with(".gz"))
                continue;
            Json trace = parseJson(runProgram("gzip", {"-dc", path}).out);
            if (trace.contains("nodes")) {
                auto& nodes = trace["nodes"].get_ref<Json::array_t&>();
                std::ranges::sort(nodes, {}, [](const Json& node) { return node["id"].get<int>(); });
                for (Json& node : nodes) {
                    for (Json& shape : node["inputs"]["shapes"]) {
                        for (Json& extent : shape)
                            extent = extent.is_number() ? Json(extent.get<double>()) : extent;
                    }
                }
            }
            folder.write(Path(path).stem().string(), jsonText(trace));
        }
        const Exports clean({job});
        const Exports changed({folder.path()});
        COMPARE(changed.report["ranks"][0]["replay"]["waits"], clean.report["ranks"][0]["replay"]["waits"]);
        COMPARE(changed.communication(), clean.communication());
    }

    void oddArgumentsAreTakenAtTheirWord()
    {
        const Scratch folder;
        simpleRun(2).write(folder / "[x]");
        const Path before = std::filesystem::current_path();
        std::filesystem::current_path(folder.path());
        const int bracketed = runCli({"check", "[x]"}).status;
        const int hidden = runCli({"export", "[x]", "-o", "."}).status;
        std::filesystem::current_path(before);
        COMPARE(bracketed, 0);
        COMPARE(hidden, 2);
        COMPARE(runCli({"check", folder / "[x]", "--iterations", ""}).status, 2);
    }

    void anEtDoesNotGrowWithTheWorld()
    {
        const Scratch out;
        const auto sizeFor = [&](const char* ranks) {
            runCli({"export", corpus("cases/world-size-megatron-data-parallel"), "--world-size", ranks, "-o",
                    out / "run"});
            return std::filesystem::file_size(out / "run.0.et");
        };
        COMPARE(sizeFor("1000"), sizeFor("2000"));
    }
};

TRACEMEND_SUITE(OutputsTest)
#include "OutputsTest.moc"
