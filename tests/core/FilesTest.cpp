#include "core/base/OutputFile.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

#include <csignal>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace tracemend;
using namespace tracemend::test;

namespace fs = std::filesystem;

namespace {

void writeRanks(const Scratch& folder, int count)
{
    for (int rank = 0; rank < count; ++rank)
        simpleRun(2, {.rank = rank, .worldSize = count}).write(folder.path());
}

Json ranksOf(const Json& report)
{
    Json ranks = Json::array();
    for (const Json& rank : report["ranks"])
        ranks.push_back(rank["rank"]);
    return ranks;
}

/// Does one of five things to a file of a capture.
void disturb(const Scratch& folder, const std::string& name, int how)
{
    const std::string path = folder / name;
    if (how == 0) {
        fs::remove(path);
    } else if (how == 1) {
        folder.write(name, "");
    } else if (how == 2) {
        fs::copy(path, folder / ("copy of " + name));
    } else if (how == 3) {
        runProgram("gzip", {"-k", path});
    } else {
        fs::create_directory(folder / "elsewhere");
        fs::rename(path, folder / ("elsewhere/" + name));
    }
}

} // namespace

/// Whole files and folders, as frameworks write them and users move them.
class FilesTest : public QObject {
    Q_OBJECT

private slots:
    void oneDisturbedFileChangesNothingOrIsNamed()
    {
        const Scratch sound;
        writeRanks(sound, 3);
        const Exports expected({sound.path()});
        for (int choice = 0; choice < 30; ++choice) {
            const int rank = choice % 3;
            const std::string name = fmt::format("{}.{}.json", choice / 3 % 2 == 0 ? "host" : "device", rank);
            const Scratch folder;
            const Scratch out;
            writeRanks(folder, 3);
            disturb(folder, name, choice / 6);

            const Outcome outcome = runCli({"export", folder.path(), "--json", "-o", out / "run"});
            if (outcome.status == 2) {
                VERIFY_CONTAINS(outcome.err, name);
            } else if (const Json own = outcome.json()["ranks"][static_cast<std::size_t>(rank)];
                       !own["problems"].empty()) {
                VERIFY_CONTAINS(textOf(problemOf(own, "missing-trace")["message"]), fmt::format("Rank {}", rank));
            } else {
                QVERIFY2(Et::read(out / fmt::format("run.{}.et", rank)).bytes() ==
                             expected.ranks[static_cast<std::size_t>(rank)].bytes(),
                         name.c_str());
            }
        }
    }

    void anEmptyDeviceTraceIsNamedAndBlocksTheSimulator()
    {
        const Scratch folder;
        writeRanks(folder, 1);
        folder.write("device.0.json", "");
        VERIFY_CONTAINS(textOf(problemOf(check({folder.path()})["ranks"][0], "missing-trace")["message"]),
                        "device.0.json: it is empty");
        COMPARE(problemOf(check({folder.path(), "--target", "astra-sim"})["ranks"][0], "missing-trace")["severity"],
                "error");
        VERIFY_CONTAINS(jsonText(check({folder / "host.0.json"})["notes"]), "every time is 0");
    }

    void deviceTracesAreFoundInSubfolders()
    {
        const Scratch folder;
        writeRanks(folder, 2);
        for (const std::string rank : {"0", "1"}) {
            fs::create_directories(folder / ("result/" + rank));
            fs::rename(folder / ("device." + rank + ".json"), folder / ("result/" + rank + "/trace.json"));
        }
        const Exports exports({folder.path()});
        COMPARE(exports.problems(), Strings{});
        COMPARE(exports.report["ranks"][1]["device_ops"], 6);
    }

    void ranksAreToldFromOtherProcessesAndOtherNumbers()
    {
        const Json served = check({corpus("cases/frontend-trace-in-folder")});
        COMPARE(ranksOf(served), Json::array({0, 1}));
        VERIFY_CONTAINS(jsonText(served["notes"]), "async_llm");
        COMPARE(ranksOf(check({corpus("cases/on-demand-rank")})), Json::array({0, 1}));

        for (const Strings& names :
             {Strings{"trace_4.json", "trace_8.json", "trace_12.json"}, Strings{"bs1.json", "bs2.json"}}) {
            const Scratch folder;
            for (const std::string& name : names)
                folder.write(name, jsonText(simpleRun(1).deviceTrace()));
            COMPARE(runCli({"check", folder.path()}).status, 2);
        }
        const Scratch guessed;
        for (const int rank : {0, 1})
            guessed.write(fmt::format("trace_{}.json", rank), jsonText(simpleRun(1, {.rank = rank}).deviceTrace()));
        VERIFY_CONTAINS(jsonText(check({guessed.path()})["notes"]), "guessed");
    }

    void mixturesOfProcessesAndDevicesAreNamed()
    {
        const auto message = [](const char* folder) {
            return textOf(problemOf(rankReport(folder), "several-processes")["message"]);
        };
        VERIFY_CONTAINS(message("cases/two-writers-one-device-trace"), "2 processes: 4000, 4001");
        VERIFY_CONTAINS(message("cases/two-gpus-one-process"), "2 devices: 0, 1");
    }

    void mergedRanksAreSplit()
    {
        const Exports exports({corpus("cases/merged-ranks-in-one-file")});
        COMPARE(ranksOf(exports.report), Json::array({0, 1}));
        COMPARE(exports.problems(), Strings{});
        for (const Et& rank : exports.ranks)
            COMPARE(rank.measuredNames(true).size(), 3);
    }

    void laterStepsOfOneProcessAreIterations()
    {
        COMPARE(rankReport("cases/same-name-in-step-folders")["iterations"].size(), 2);

        const Scratch folder;
        for (const int step : {4, 8, 12}) {
            SyntheticRun run;
            run.work(step * second).begin(fmt::format("ProfilerStep#{}", step)).op("aten::mm", "gemm", 50 * us).end();
            folder.write(fmt::format("trace_{}.json", step), jsonText(run.deviceTrace()));
        }
        const Json report = check({folder.path()});
        COMPARE(ranksOf(report), Json::array({0}));
        COMPARE(report["ranks"][0]["iterations"].size(), 3);
        COMPARE(report["ranks"][0]["iterations"][2]["name"], "ProfilerStep#12");
    }

    void theStepsOfInferenceServersAreFoundByDefault()
    {
        for (const char* name : {"execute_context_1(8)_generation_0(0)", "step[DECODE bs=4]"}) {
            SyntheticRun run;
            for (int step = 0; step < 3; ++step)
                run.begin(name).op("aten::mm", "gemm", 50 * us).end();
            COMPARE(Document(run.deviceTrace()).summary().iterations.size(), 3);
        }
    }

    void aCutJobIsTrimmedToItsCompleteIterations()
    {
        const Json iterations = rankReport("cases/cut-device-trace-called-complete", {"--fix", "auto"})["iterations"];
        COMPARE(iterations[0]["kept"], true);
        COMPARE(iterations[1]["kept"], false);
    }

    void etsOfDifferentCapturesDoNotPassForOneRun()
    {
        const Scratch out;
        for (const int rank : {0, 1}) {
            const Scratch folder;
            const SyntheticRun run = simpleRun(2, {.rank = rank, .worldSize = 2});
            Json device = run.deviceTrace();
            device["baseTimeNanoseconds"] = (1'700'000'000 + rank * 86'400) * second;
            folder.write("host.json", jsonText(run.hostTrace()));
            folder.write("device.json", jsonText(device));
            COMPARE(runCli({"export", folder.path(), "-o", out / "run"}).status, 0);
        }
        VERIFY_CONTAINS(textOf(problemOf(check({out.path()}), "rank-mismatch")["message"]), "capture");
    }

    void aSyntaxErrorInARepairsFileHasItsLine()
    {
        const Scratch folder;
        const Scratch out;
        writeRanks(folder, 1);
        const std::string path = out.write("repairs.json", "{\n\"format\": \"tracemend-repairs\",\n\"version\" 1}");
        VERIFY_CONTAINS(runCli({"check", folder.path(), "--repairs", path}).err, "line 3");
    }

    void acceptingAWarningSettlesOnlyThatOne()
    {
        const Problem first(ProblemKind::MissingLaunch, 1, "1 kernel on stream 7 has no launch call", "");
        const Problem other(ProblemKind::MissingLaunch, 1, "1 kernel on stream 9 has no launch call", "");
        const action::Accept accepted = *makeAcceptance(first).as<action::Accept>();
        QVERIFY(isAccepted(first, {accepted}));
        QVERIFY(!isAccepted(other, {accepted}));

        // A file of the first release names only the kind, and still settles them all.
        QVERIFY(isAccepted(other, {action::Accept{"missing-launch"}}));
    }

    void moreFilesThanDescriptorsAreRead()
    {
        const Scratch folder;
        const int ranks = 150;
        for (int rank = 0; rank < ranks; ++rank)
            SyntheticRun({.rank = rank, .worldSize = ranks}).op("aten::add").write(folder.path());
        rlimit usual{};
        getrlimit(RLIMIT_NOFILE, &usual);
        const rlimit low{256, usual.rlim_max};
        setrlimit(RLIMIT_NOFILE, &low);
        const Outcome outcome = runCli({"check", folder.path(), "--json"});
        setrlimit(RLIMIT_NOFILE, &usual);
        COMPARE(outcome.json()["ranks"].size(), ranks);
    }

    void manyThreadsLinkWithoutIds()
    {
        SyntheticRun run({.recordIds = false});
        const int threads = 600;
        for (int thread = 1; thread <= threads; ++thread)
            run.onThread(thread).op("aten::mm").op("aten::add");
        COMPARE(Document(run).summary().linkedHostOps, 2 * threads);
    }

    void graphMlHoldsOnlyCharactersOfXml()
    {
        const Scratch out;
        out.write("odd.et", Document(SyntheticRun().op("aten::odd\uFFFF")).exportedBytes());
        COMPARE(
            runCli({"visualize", "--input_filename", out / "odd.et", "--output_filename", out / "odd.graphml"}).status,
            0);
        COMPARE(
            runProgram("python3", {"-c", "import sys, xml.dom.minidom as x; x.parse(sys.argv[1])", out / "odd.graphml"})
                .err,
            "");
    }

    void aGraphTooBigForAPdfIsRefused()
    {
        SyntheticRun run;
        for (int op = 0; op < 5001; ++op)
            run.op("aten::add");
        const Scratch out;
        out.write("big.et", Document(run.hostTrace()).exportedBytes());
        VERIFY_CONTAINS(
            runCli({"visualize", "--input_filename", out / "big.et", "--output_filename", out / "big.pdf"}).err,
            "more than 5,000");
    }

    void theTemporaryFilesOfAKilledExportAreCleared()
    {
        const Scratch folder;
        const Scratch out;
        writeRanks(folder, 1);
        const pid_t child = fork();
        if (child == 0) {
            const OutputFile file(out / "run.0.et");
            std::raise(SIGKILL);
        }
        waitpid(child, nullptr, 0);
        COMPARE(filesOf(out.path(), "").size(), 1);

        runCli({"export", folder.path(), "-o", out / "run"});
        COMPARE(filesOf(out.path(), ""), Strings{out / "run.0.et"});
    }

    void anIterationWhoseKernelsWereCutOffIsPartial()
    {
        const Json iterations = rankReport("cases/cut-device-trace-called-complete")["iterations"];
        COMPARE(iterations[0]["partial"], false);
        COMPARE(iterations[1]["partial"], true);
    }

    void aKernelCannotOutlastItsSynchronize()
    {
        const Exports exports({corpus("cases/kernel-duration-overflows")});
        COMPARE(exports.problems(), Strings{"no-valid-timestamp 1"});
        QVERIFY(std::abs(exports.ranks[0].named("k1").duration - 100) <= 5);
    }

    void outputsThatClashAreRefusedBeforeAnyIsWritten()
    {
        const Scratch folder;
        const Scratch out;
        writeRanks(folder, 2);
        check({folder.path(), "--iterations", "0", "--save-repairs", out / "run.1.et"});
        const std::string repairs = readFile(out / "run.1.et");
        for (Strings options : {Strings{"--report", out / "x.json", "--save-repairs", out / "./x.json"},
                                Strings{"--report", out / "run.0.et"}, Strings{"--repairs", out / "run.1.et"}}) {
            options.insert(options.begin(), {"export", folder.path(), "-o", out / "run"});
            COMPARE(runCli(options).status, 2);
        }
        COMPARE(filesOf(out.path(), ""), Strings{out / "run.1.et"});
        COMPARE(readFile(out / "run.1.et"), repairs);
    }

    void aSymbolicLinkIsWrittenThrough()
    {
        const Scratch folder;
        const Scratch out;
        writeRanks(folder, 1);
        fs::create_symlink("elsewhere/real.et", out / "link.et");
        COMPARE(runCli({"export", folder.path(), "-o", out / "link.et"}).status, 0);
        QVERIFY(fs::is_symlink(out / "link.et"));
        QVERIFY(readFile(out / "elsewhere/real.et") == exportOne({folder.path()}));
    }

    void staleRanksUnderThePrefixAreNamed()
    {
        const Scratch folder;
        const Scratch out;
        writeRanks(folder, 2);
        out.write("run.2.et", "of an earlier export");
        VERIFY_CONTAINS(runCli({"export", folder.path(), "-o", out / "run"}).out, "This prefix also has 1 other rank");
    }

    void aRankWithALeadingZeroIsDecimal()
    {
        const Scratch folder;
        writeRanks(folder, 11);
        COMPARE(ranksOf(check({folder.path(), "--rank", "010"})), Json::array({10}));
    }
};

TRACEMEND_SUITE(FilesTest)
#include "FilesTest.moc"
