#include "tests/Suites.h"
#include "tests/io/Files.h"

#include "core/base/Limits.h"
#include "core/export/EtWriter.h"
#include "core/job/Job.h"

#include <QScopeGuard>
#include <QTest>
#include <fmt/format.h>

#include <csignal>
#include <fstream>

#include <sys/resource.h>
#include <thread>
#include <unistd.h>

using namespace tracemend;
using namespace tracemend::test;
namespace fs = std::filesystem;

namespace {

/// A trace whose third record has one more member.
std::string withMember(bool inHost, const std::string& value)
{
    const SyntheticRun run = trainingRun(1);
    TraceText text = layOut(inHost ? run.hostTrace() : run.deviceTrace(), -1);
    return text.bytes.insert(text.records[2].offset() + text.records[2].size() - 1, ",\"x\":" + value);
}

std::string nested(std::size_t depth)
{
    return std::string(depth, '[') + std::string(depth, ']');
}

void writeRanks(const Folder& folder)
{
    for (int rank = 0; rank < 2; ++rank)
        trainingRun(2, {.rank = rank, .worldSize = 2}).write(folder.path());
}

} // namespace

/// Inputs at and past the limits, and a machine that does not cooperate.
class LimitsTest : public QObject {
    Q_OBJECT

    static void addKinds()
    {
        QTest::addColumn<bool>("inHost");
        QTest::newRow("host") << true;
        QTest::newRow("device") << false;
    }

    static Outcome check(const std::string& bytes)
    {
        const Folder folder;
        return runCli({"check", folder.put("trace", bytes)});
    }

private slots:
    void nestingHasALimit_data() { addKinds(); }
    void nestingHasALimit()
    {
        QFETCH(const bool, inHost);
        QCOMPARE(check(withMember(inHost, nested(limits::nesting - 1))).status, 0);
        const std::string padding(2 * (std::size_t{256} << 10), ' ');
        for (const std::string& value : {nested(limits::nesting), nested(1'000'000), std::string(1'000'000, '[')}) {
            const std::string text = withMember(inHost, value);
            VERIFY_CONTAINS(check(text).err, "is nested over 128 deep");
            VERIFY_CONTAINS(check(std::string(text).insert(text.rfind(']'), padding)).err, "is nested over 128 deep");
        }
    }

    void deepHeaderIsDamage_data() { addKinds(); }
    void deepHeaderIsDamage()
    {
        QFETCH(const bool, inHost);
        const Outcome outcome = check(withMember(inHost, "0").insert(1, "\"x\":" + nested(100'000) + ','));
        QCOMPARE(outcome.status, 0);
        VERIFY_CONTAINS(outcome.out, "in the fields around the records");
    }

    void headerWithManyKeysIsRead()
    {
        constexpr std::size_t count = 200'000;
        std::string keys;
        for (std::size_t key = 0; key < count; ++key)
            keys += fmt::format("\"key{0}\":{0},", key);
        const Folder folder;
        const AnalysisPtr analysis = openTrace({folder.put("trace", withMember(true, "0").insert(1, keys))});
        const Json& header = analysis->model->trace->hostFile->report.header();
        QCOMPARE(header.size(), count + trainingRun(1).hostTrace().size());
        QCOMPARE(integerOf(member(header, "key199999")), 199'999);
    }

    void recordSizeHasALimit_data() { addKinds(); }
    void recordSizeHasALimit()
    {
        QFETCH(const bool, inHost);
        const auto text = [](std::size_t size) { return '"' + std::string(size, 'a') + '"'; };
        QCOMPARE(check(withMember(inHost, text(limits::recordBytes - 1000))).status, 0);
        for (const std::size_t size : {limits::recordBytes, 3 * limits::recordBytes})
            VERIFY_CONTAINS(check(withMember(inHost, text(size))).err, "the limit on a record's size");
    }

    void etMessageSizeHasALimit()
    {
        const Folder folder;
        trainingRun(1).write(folder.path());
        const Path et = folder.path() / "out.et";
        QCOMPARE(runCli({"export", folder.path(), "-o", et}).status, 0);
        VERIFY_CONTAINS(check(contentOf(et) + "\xFF\xFF\xFF\xFF\x07").err, "the limit on a record's size");
    }

    void inflationHasALimit()
    {
        const std::string member = gzipped(R"({"ph":"M"},)" + std::string(1 << 20, ' '));
        QVERIFY(member.size() * limits::inflationRatio < 1 << 20);
        std::string bomb = gzipped(R"({"distributedInfo":{"rank":0},"traceEvents":[)");
        for (int count = 0; count < 1000; ++count)
            bomb += member;
        VERIFY_CONTAINS(check(bomb).err, "inflates to over 250 times its size");
    }

    void callTreeAMillionDeepExports()
    {
        constexpr Index depth = 1'000'000;
        std::string host = R"({"schema":"1.0.1","pid":9,"nodes":[)";
        std::string device = R"({"traceEvents":[)";
        for (Index level = depth; level > 0; --level) {
            host +=
                fmt::format(R"({{"id":{},"name":"f","parent":{},"rf_id":{},"tid":1}},)", level + 2, level + 1, level);
            device += fmt::format(R"({{"ph":"X","cat":"cpu_op","name":"f","pid":9,"tid":9,"ts":{},"dur":{},)"
                                  R"("args":{{"Record function id":{}}}}},)",
                                  level, 2 * (depth - level) + 1, level);
        }
        host += R"({"id":2,"name":"[pytorch|profiler|execution_trace|thread]","parent":1,"tid":1},)"
                R"({"id":1,"name":"[pytorch|profiler|execution_trace|process]","parent":1}]})";
        device += R"({"ph":"M"}]})";
        const Folder folder;
        const AnalysisPtr analysis = openTrace({folder.put("host", host), folder.put("device", device)});
        QCOMPARE(problemKinds(*analysis), QStringList());
        QCOMPARE(analysis->summary->linkedHostOps, depth);
        QVERIFY(analysis->summary->counts.nodes > depth);
        OutputFile file(folder.path() / "deep.et");
        Progress progress;
        writeEt(plainExport(*analysis->model, progress), file, progress);
        QVERIFY(fs::file_size(file.temporary()) > depth);
    }

    void fileInPlaceOfTheFolderIsReported()
    {
        const Folder folder;
        writeRanks(folder);
        const Outcome outcome = runCli({"export", folder.path(), "-o", folder.put("taken", "") / "out"});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "taken/out.0.et: Not a directory");
    }

    void unwritableFolderIsReported()
    {
        if (::geteuid() == 0)
            QSKIP("permissions do not bind root");
        const Folder folder;
        writeRanks(folder);
        const Folder output;
        fs::permissions(output.path(), fs::perms::owner_read | fs::perms::owner_exec);
        VERIFY_CONTAINS(runCli({"export", folder.path(), "-o", output.path() / "out"}).err, "Permission denied");
        QCOMPARE(output.entries(), QStringList());
    }

    void fullDiskKeepsTheEarlierExport()
    {
        const Folder folder;
        writeRanks(folder);
        const Folder output;
        const Path earlier = output.path() / "out.0.et";
        QCOMPARE(runCli({"export", folder.path(), "--rank", "0", "-o", output.path() / "out"}).status, 0);
        const auto earlierContent = contentOf(earlier);
        Outcome outcome;
        {
            rlimit usual{};
            QCOMPARE(::getrlimit(RLIMIT_FSIZE, &usual), 0);
            const auto handler = std::signal(SIGXFSZ, SIG_IGN);
            const auto restore = qScopeGuard([&] {
                ::setrlimit(RLIMIT_FSIZE, &usual);
                std::signal(SIGXFSZ, handler);
            });
            const rlimit quota{1000, usual.rlim_max};
            QCOMPARE(::setrlimit(RLIMIT_FSIZE, &quota), 0);
            outcome = runCli({"export", folder.path(), "-o", output.path() / "out"});
        }
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, "cannot write " + output.path().string());
        QCOMPARE(output.entries(), QStringList{"out.0.et"});
        QCOMPARE(contentOf(earlier), earlierContent);
    }

    void interruptBetweenRanksLeavesNoFile()
    {
        const Folder folder;
        writeRanks(folder);
        const Folder output;
        Progress progress;
        JobOptions options;
        options.prefix = output.path() / "out";
        // The ranks run side by side, so the second waits until the file of the first has been begun.
        options.inspect = [&](const AnalysisPtr& analysis) {
            while (analysis->summary->rank == 1 && output.entries().isEmpty())
                std::this_thread::yield();
            if (analysis->summary->rank == 1)
                progress.cancel();
        };
        QVERIFY_THROWS_EXCEPTION(Cancelled, runJob(findInputs(std::vector{folder.path()}), {}, options, progress));
        QCOMPARE(output.entries(), QStringList());
    }

    void inputThatChangesWhileOpenIsNotExported_data()
    {
        QTest::addColumn<int>("growth");
        QTest::newRow("shrinks") << -2000;
        QTest::newRow("grows") << 2000;
        QTest::newRow("keeps its size") << 0;
    }
    void inputThatChangesWhileOpenIsNotExported()
    {
        QFETCH(const int, growth);
        const Folder folder;
        trainingRun(1).write(folder.path());
        const Inputs inputs = findInputs(std::vector{folder.path()});
        const AnalysisPtr analysis = openTrace({folder.path()});
        const Path host = folder.path() / "host.0.json";
        const auto written = fs::last_write_time(host);
        const auto size = static_cast<std::size_t>(std::ssize(contentOf(host)) + growth);
        std::ofstream(host) << std::string(size, '[');
        fs::last_write_time(host, written + std::chrono::seconds(1));

        const Folder output;
        JobOptions options;
        options.prefix = output.path() / "out";
        options.loaded = [&](int) { return AnalysisPtr(analysis); };
        Progress progress;
        std::string refusal;
        try {
            runJob(inputs, {}, options, progress);
        } catch (const Failure& failure) {
            refusal = failure.what();
        }
        VERIFY_CONTAINS(refusal, "host.0.json has ");
        VERIFY_CONTAINS(refusal, "since it was opened");
        QCOMPARE(output.entries(), QStringList());
    }

    void inputDeletedWhileOpenStillExports()
    {
        const Folder folder;
        trainingRun(1).write(folder.path());
        const Path expected = folder.path() / "expected.et";
        QCOMPARE(runCli({"export", folder.path(), "-o", expected}).status, 0);
        const AnalysisPtr analysis = openTrace({folder.path()});
        QVERIFY(fs::remove(folder.path() / "host.0.json") && fs::remove(folder.path() / "device.0.json"));
        OutputFile file(folder.path() / "out.et");
        Progress progress;
        writeEt(plainExport(*analysis->model, progress), file, progress);
        file.commit();
        QVERIFY(contentOf(file.target()) == contentOf(expected));
    }

    void inputIsNeverOverwritten()
    {
        const Folder folder;
        const std::string trace = trainingRun(1).deviceTrace().dump();
        const Path input = folder.put("trace.et", trace);
        VERIFY_CONTAINS(runCli({"export", input, "-o", input}).err, "inputs are never overwritten");
        QVERIFY(contentOf(input) == trace);
    }

    void traceTextCannotSteerTheTerminal()
    {
        const std::string name = "\x1b[2J\xC2\x9B";
        SyntheticRun run;
        run.earlierKernel(name, microsecond).op(name + "#1", name, microsecond).op(name + "#2");
        const Folder folder;
        folder.put(name, run.hostTrace().dump());
        folder.put("device", run.deviceTrace().dump());
        folder.put(name + ".log", "text");
        const std::vector<std::string> commands[] = {{"check", folder.path(), "--annotation", name},
                                                     {"check", folder.path(), "--json"},
                                                     {"dump", folder.path(), "--host-id", "3"}};
        for (const std::vector<std::string>& command : commands) {
            const Outcome outcome = runCli(command);
            VERIFY_CONTAINS(outcome.out, "[2J");
            QVERIFY2((outcome.out + outcome.err).find_first_of("\x1b\x9B") == std::string::npos,
                     printable(outcome.out).c_str());
        }
    }
};

TRACEMEND_SUITE(LimitsTest)
#include "LimitsTest.moc"
