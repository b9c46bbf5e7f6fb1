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

/// The nodes, operators, device ops and transfers that a file has.
std::vector<std::ptrdiff_t> countedInFile(const Et& et)
{
    const auto standsForOp = [](const ExportedNode& node) {
        const Json& origin = node["origin"];
        const bool isBracketed = node.name == "[end]" || node.name.starts_with("[pytorch|");
        return origin != "gap" && origin != "continued" && origin != "backlog" && !isBracketed &&
               node["comm_part"].is_null();
    };
    const auto isDeviceOp = [&](const ExportedNode& node) {
        return standsForOp(node) && !node["correlation"].is_null();
    };
    const std::ptrdiff_t deviceOps = std::ranges::count_if(et.nodes, isDeviceOp);
    return {std::ssize(et.nodes), std::ranges::count_if(et.nodes, standsForOp) - deviceOps, deviceOps,
            std::ranges::count_if(et.nodes, [](const ExportedNode& node) { return node.type >= NodeType::Send; })};
}

/// Two ranks that compute, reduce and exchange in two steps.
void writeBusyRanks(const Scratch& folder, bool exchanges)
{
    for (const int rank : {0, 1}) {
        SyntheticRun run({.rank = rank, .worldSize = 2});
        for (const char* step : {"ProfilerStep#0", "ProfilerStep#1"}) {
            run.begin(step).op("aten::mm", "gemm", millisecond).communicate({{"allreduce", 4096}}, 200 * us);
            if (exchanges)
                run.communicate({{"send", 512, "0", 1 - rank}, {"recv", 512, "0", 1 - rank}}, 50 * us);
            run.waitForCommunication().op("aten::relu", "relu", 20 * us).syncDevice().end();
        }
        run.write(folder.path());
    }
}

std::string lastLineOf(const std::string& text)
{
    return text.substr(text.rfind('\n', text.size() - 2) + 1);
}

/// What a simulator reads of each node.
Json simulatedPartOf(const Et& et)
{
    Json nodes = Json::array();
    for (const ExportedNode& node : et.nodes)
        nodes.push_back({node.id, node.type, node.dataDeps, node.duration, node["is_cpu_op"], node["comm_size"],
                         node["comm_tag"], node["pg_name"]});
    return nodes;
}

} // namespace

/// What is reported is what is written, and the text says it briefly.
class ReportTest : public QObject {
    Q_OBJECT

private slots:
    void theCountsAreThoseOfTheFile_data()
    {
        QTest::addColumn<QStringList>("options");
        for (const QString target : {"chakra", "astra-sim"}) {
            for (const QString host : {"keep", "drop"}) {
                for (const QString more :
                     {"", "--iterations 1", "--world-size 4", "--scale gemm=2",
                      "--communication gemm=all-gather,bytes=64", "--communication nccl*=compute"}) {
                    const QString line = QString("--target %1 --host %2 %3").arg(target, host, more);
                    QTest::newRow(qPrintable(line)) << line.split(' ', Qt::SkipEmptyParts);
                }
            }
        }
    }

    void theCountsAreThoseOfTheFile()
    {
        QFETCH(const QStringList, options);
        const Scratch traces;
        writeBusyRanks(traces, !options.contains("--world-size"));
        const Scratch ets;
        COMPARE(runCli({"export", traces.path(), "-o", ets / "run"}).status, 0);
        for (const bool fromEts : {false, true}) {
            Strings arguments{fromEts ? ets.path() : traces.path()};
            for (const QString& word : options)
                arguments.push_back(word.toStdString());
            const Exports exports(arguments);
            const Json checked = check(arguments);
            for (const std::size_t rank : {0, 1}) {
                const Json& report = exports.report["ranks"][rank];
                COMPARE(checked["ranks"][rank]["books"], report["books"]);
                Json reported{report["nodes"]};
                for (const auto& [kind, counts] : report["books"].items()) {
                    reported.push_back(counts["exported"]);
                    std::int64_t sum = counts["exported"];
                    for (const Json& count : counts["left_out"])
                        sum += count.get<std::int64_t>();
                    COMPARE(counts["read"], sum);
                }
                // In an ET that is read again, each part of a batch is a device op.
                if (fromEts)
                    reported[2] = reported[2].get<std::int64_t>() -
                                  std::ranges::count_if(exports.ranks[rank].nodes, [](const ExportedNode& node) {
                                      return !node["comm_part"].is_null();
                                  });
                COMPARE(reported, countedInFile(exports.ranks[rank]));
            }
        }
    }

    void rankByRankGivesWhatOneCallGives_data()
    {
        QTest::addColumn<QString>("firstTarget");
        QTest::newRow("chakra") << "chakra";
        QTest::newRow("astra-sim") << "astra-sim";
    }

    void rankByRankGivesWhatOneCallGives()
    {
        QFETCH(const QString, firstTarget);
        for (const std::string& job :
             {corpus("cases/p2p-two-groups"), corpus("parallel/ring"), corpus("parallel/expert-parallel")}) {
            const Exports atOnce({job, "--target", "astra-sim"});
            const Scratch ets;
            for (std::size_t rank = 0; rank < atOnce.ranks.size(); ++rank)
                COMPARE(runCli({"export", job, "--rank", std::to_string(rank), "--target", firstTarget.toStdString(),
                                "-o", ets / "run"})
                            .status,
                        0);
            const Exports adapted({ets.path(), "--target", "astra-sim"});
            for (std::size_t rank = 0; rank < atOnce.ranks.size(); ++rank)
                COMPARE(Json::diff(simulatedPartOf(adapted.ranks[rank]), simulatedPartOf(atOnce.ranks[rank])),
                        Json::array());
        }
    }

    void anExportWithNoNodeIsRefused()
    {
        const Scratch out;
        for (const char* target : {"chakra", "astra-sim"}) {
            const Outcome outcome = runCli({"export", corpus("recorded/clean"), "--host", "drop", "--fill-ranks",
                                            "--target", target, "-o", out / "run"});
            COMPARE(outcome.status, 2);
            VERIFY_CONTAINS(outcome.err, "nothing to export without the host");
            COMPARE(filesOf(out.path(), ""), Strings{});
        }
        VERIFY_CONTAINS(lastLineOf(runCli({"check", corpus("recorded/clean"), "--host", "drop"}).out),
                        "nothing to export");
    }

    void noProblemsIsSaidOnlyOfWhatWasMeasured()
    {
        const Scratch folder;
        writeBusyRanks(folder, false);
        COMPARE(lastLineOf(runCli({"check", folder.path()}).out), "No problems.\n");
        COMPARE(lastLineOf(runCli({"check", folder.path(), "--world-size", "4"}).out),
                "Not all is as measured: 2 ranks copied from another.\n");
        COMPARE(lastLineOf(runCli({"check", folder.path(), "--communication", "nccl*=compute"}).out),
                "Not all is as measured: 4 communication ops made compute.\n");
    }

    void aProblemOfManyRanksIsListedOnce()
    {
        const Scratch folder;
        for (int rank = 0; rank < 16; ++rank) {
            const SyntheticRun run = simpleRun(12, {.rank = rank, .worldSize = 16});
            Json device = run.deviceTrace();
            loseLaunch(device, recordNamed(device, "relu", 3));
            folder.write(fmt::format("device.{}.json", rank), jsonText(device));
        }
        const std::string text = runCli({"check", folder.path()}).out;
        QVERIFY(text.starts_with("16 ranks can be exported, with 1 warning."));
        VERIFY_CONTAINS(text, "[unlinked-kernel] on ranks 0-15:");
        QVERIFY(std::ranges::count(text, '\n') <= 40);
        VERIFY_CONTAINS(runCli({"check", folder.path(), "--verbose"}).out, "[unlinked-kernel] on rank 15:");
    }
};

TRACEMEND_SUITE(ReportTest)
#include "ReportTest.moc"
