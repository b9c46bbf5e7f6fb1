#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Cli.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

using Transfers = std::vector<SyntheticRun::Transfer>;
/// The kernels of one step of a rank, each with what it carries.
using Program = std::function<std::vector<Transfers>(int rank)>;

/// Two steps on each of four ranks, of which the first `recorded` leave traces.
class FourRanks {
public:
    explicit FourRanks(const Program& program, const Groups& groups = {}, int recorded = 4)
    {
        for (int rank = 0; rank < recorded; ++rank) {
            Groups own = groups;
            std::erase_if(own, [rank](const auto& group) { return std::ranges::count(group.second, rank) == 0; });
            SyntheticRun run({.rank = rank, .worldSize = 4, .groups = own});
            for (const std::string step : {"0", "1"}) {
                run.begin("ProfilerStep#" + step).op("aten::mm", "gemm" + step, 100 * us);
                for (const Transfers& transfers : program(rank))
                    run.communicate(transfers, 80 * us).waitForCommunication();
                run.op("aten::add", "update" + step, 20 * us).end();
            }
            run.write(folder());
        }
    }

    std::string folder() const { return m_scratch / "traces"; }
    Outcome exportAll(Strings options = {}) const
    {
        options.insert(options.begin(), {"export", folder(), "-o", m_scratch / "out/run", "--json"});
        return runCli(options);
    }
    std::string pathOf(int rank) const { return m_scratch / ("out/run." + std::to_string(rank) + ".et"); }
    Et et(int rank) const { return Et::read(pathOf(rank)); }
    Json groups() const { return parseJson(readFile(m_scratch / "out/run.groups.json")); }

private:
    Scratch m_scratch;
};

Strings allProblems(const Outcome& outcome)
{
    const Json report = outcome.json();
    Strings problems = problemsOf(report);
    for (const Json& rank : report["ranks"])
        std::ranges::copy(problemsOf(rank), std::back_inserter(problems));
    // The synthetic ranks are played one by one, so their transfers fit no network.
    std::erase_if(problems, [](const std::string& problem) {
        return problem.starts_with("uncertain-hardware") || problem.starts_with("simulator-mismatch");
    });
    return problems;
}

template <typename Value>
std::vector<Value> inBothSteps(const Value& value)
{
    return {value, value};
}

std::vector<Transfers> oneAllReduce(int /*rank*/)
{
    return {{{"allreduce", 4096}}};
}

} // namespace

class RanksTest : public QObject {
    Q_OBJECT

private slots:
    void eachCollectiveHasItsTypeAndAStandIn_data()
    {
        QTest::addColumn<int>("type");
        QTest::addColumn<int>("simulated");
        QTest::newRow("allreduce") << 0 << 0;
        QTest::newRow("allreduce_coalesced") << 0 << 0;
        QTest::newRow("reduce") << 1 << 7;
        QTest::newRow("_allgather_base") << 2 << 2;
        QTest::newRow("allgather_into_tensor_coalesced") << 2 << 2;
        QTest::newRow("gather") << 3 << 2;
        QTest::newRow("scatter") << 4 << 7;
        QTest::newRow("broadcast") << 5 << 5;
        QTest::newRow("all_to_all") << 6 << 6;
        QTest::newRow("_reduce_scatter_base") << 7 << 7;
        QTest::newRow("barrier") << 9 << 0;
    }

    void eachCollectiveHasItsTypeAndAStandIn()
    {
        QFETCH(const int, type);
        QFETCH(const int, simulated);
        const FourRanks run([](int) { return std::vector<Transfers>{{{QTest::currentDataTag(), 4096}}}; });
        COMPARE(allProblems(run.exportAll()), Strings{});
        COMPARE(run.et(3).valuesOf(NodeType::Collective, "comm_type"), inBothSteps(type));
        COMPARE(run.exportAll({"--target", "astra-sim"}).status, 0);
        COMPARE(run.et(3).valuesOf(NodeType::Collective, "comm_type"), inBothSteps(simulated));
        COMPARE(run.et(3).valuesOf(NodeType::Collective, "origin")[0], type == simulated ? Json() : Json("adapted"));
    }

    void subgroupsGetNumbers()
    {
        const FourRanks run(
            [](int rank) {
                return std::vector<Transfers>{
                    {{"allreduce", rank % 2 == 0 ? 1024 : 2048, rank % 2 == 0 ? "even" : "5"}}, {{"allreduce", 4096}}};
            },
            {{"even", {0, 2}}, {"5", {1, 3}}});
        COMPARE(allProblems(run.exportAll()), Strings{});
        COMPARE(run.et(2).valuesOf(NodeType::Collective, "pg_name"), Strings{"even", "0", "even", "0"});
        COMPARE(run.et(1).valuesOf(NodeType::Collective, "comm_size"), std::vector{2048, 4096, 2048, 4096});

        COMPARE(run.exportAll({"--target", "astra-sim"}).status, 0);
        COMPARE(run.groups().size(), 2);
        for (int rank = 0; rank < 4; ++rank) {
            const std::string number = textOf(run.et(rank).valuesOf(NodeType::Collective, "pg_name")[0]);
            QVERIFY(parseInteger(number).value_or(0) > 0);
            COMPARE(run.groups().at(number), std::vector{rank % 2, rank % 2 + 2});
        }
    }

    void aPipelineSendsToTheNextRank()
    {
        const FourRanks run([](int rank) {
            std::vector<Transfers> kernels;
            if (rank > 0)
                kernels.push_back({{"recv", 1000L * rank, "0", rank - 1}});
            if (rank < 3)
                kernels.push_back({{"send", 1000L * (rank + 1), "0", rank + 1}});
            return kernels;
        });
        COMPARE(allProblems(run.exportAll({"--target", "astra-sim"})), Strings{});
        for (int rank = 0; rank < 3; ++rank) {
            const Et sender = run.et(rank);
            const Et receiver = run.et(rank + 1);
            COMPARE(sender.valuesOf(NodeType::Send, "comm_dst"), inBothSteps(rank + 1));
            COMPARE(sender.valuesOf(NodeType::Send, "comm_size"), inBothSteps(1000 * (rank + 1)));
            COMPARE(receiver.valuesOf(NodeType::Receive, "comm_src"), inBothSteps(rank));
            COMPARE(receiver.valuesOf(NodeType::Receive, "comm_tag"), sender.valuesOf(NodeType::Send, "comm_tag"));
            QVERIFY(receiver.dependsOn(receiver.named("update0"), receiver.named("ncclDevKernel_SendRecv")));
        }
    }

    void peersInASubgroupAreGlobalRanks()
    {
        const FourRanks run(
            [](int rank) {
                return std::vector<Transfers>{
                    {{rank < 2 ? "send" : "recv", 400, rank % 2 == 0 ? "1" : "2", rank < 2 ? 1 : 0}}};
            },
            {{"1", {0, 2}}, {"2", {1, 3}}});
        COMPARE(allProblems(run.exportAll()), Strings{});
        COMPARE(run.et(1).valuesOf(NodeType::Send, "comm_dst"), inBothSteps(3));
        COMPARE(run.et(3).valuesOf(NodeType::Receive, "comm_src"), inBothSteps(1));
    }

    void theTransfersOfABatchDoNotWaitForEachOther()
    {
        const FourRanks run([](int rank) {
            return std::vector<Transfers>{{{"recv", 800, "0", (rank + 3) % 4}, {"send", 800, "0", (rank + 1) % 4}}};
        });
        for (const char* host : {"keep", "drop"}) {
            COMPARE(allProblems(run.exportAll({"--target", "astra-sim", "--host", host})), Strings{});
            const Et et = run.et(3);
            COMPARE(et.valuesOf(NodeType::Send, "comm_dst"), inBothSteps(0));
            COMPARE(et.valuesOf(NodeType::Receive, "comm_src"), inBothSteps(2));
            const ExportedNode& receive = et.named("ncclDevKernel_SendRecv", 0);
            const ExportedNode& send = et.named("ncclDevKernel_SendRecv", 1);
            QVERIFY(!et.dependsOn(send, receive)); // or the ring would deadlock
            QVERIFY(et.dependsOn(et.named("update0"), send) && et.dependsOn(et.named("update0"), receive));
        }
    }

    void anUnevenAllToAllGetsOneSizeForTheSimulatorAlone()
    {
        const FourRanks run([](int rank) { return std::vector<Transfers>{{{"all_to_allv", 1000L * (rank + 1)}}}; });
        COMPARE(allProblems(run.exportAll()), Strings{});
        COMPARE(run.et(1).valuesOf(NodeType::Collective, "comm_size"), inBothSteps(2000));
        COMPARE(run.exportAll({"--target", "astra-sim"}).json()["adaptations"].at(0)["count"], 4 * 2);
        for (int rank = 0; rank < 4; ++rank)
            COMPARE(run.et(rank).valuesOf(NodeType::Collective, "comm_size"), inBothSteps(2500));
        COMPARE(run.et(1).valuesOf(NodeType::Collective, "origin"), Strings{"adapted", "adapted"});
    }

    void ranksThatDifferBlockTheSimulatorAlone()
    {
        const FourRanks run([](int rank) {
            return std::vector<Transfers>{{{rank == 2 ? "broadcast" : "allreduce", 448}}};
        });
        const Outcome blocked = run.exportAll({"--target", "astra-sim"});
        COMPARE(blocked.status, 1);
        QVERIFY(!std::filesystem::exists(run.pathOf(0)));
        const std::string message = textOf(problemOf(blocked.json(), "rank-mismatch")["message"]);
        VERIFY_CONTAINS(message, "Rank 0: all-reduce of 448 bytes");
        VERIFY_CONTAINS(message, "Rank 2: broadcast of 448 bytes");

        const Outcome warned = run.exportAll();
        COMPARE(warned.status, 0);
        COMPARE(problemOf(warned.json(), "rank-mismatch")["severity"], "warning");
    }

    void aSendWithNoReceiveIsAMismatch()
    {
        const FourRanks run([](int rank) {
            return std::vector<Transfers>(rank == 0 ? 1 : 0, {{"send", 400, "0", 1}});
        });
        COMPARE(problemsOf(check({run.folder()})), Strings{"rank-mismatch 2"});
    }

    void absentRanksAreFilledWithMarkedCopies()
    {
        const FourRanks run(oneAllReduce, {}, 1);
        const Outcome blocked = run.exportAll({"--target", "astra-sim"});
        COMPARE(blocked.status, 1);
        COMPARE(allProblems(blocked), Strings{"rank-mismatch 3"});
        COMPARE(allProblems(run.exportAll({"--target", "astra-sim", "--fill-ranks"})), Strings{});
        const Et copy = run.et(3);
        COMPARE(copy.nodes.size(), run.et(0).nodes.size());
        QVERIFY(std::ranges::none_of(copy.nodes, &ExportedNode::measured));
        COMPARE(copy.valuesOf(NodeType::Collective, "comm_size"), inBothSteps(4096));
    }

    void aRankThatSendsIsNotCopied()
    {
        const FourRanks run([](int) { return std::vector<Transfers>{{{"send", 400, "0", 1}}}; }, {}, 1);
        const Outcome outcome = run.exportAll({"--target", "astra-sim", "--fill-ranks"});
        COMPARE(outcome.status, 1);
        VERIFY_CONTAINS(textOf(problemOf(outcome.json(), "rank-mismatch")["message"]), "would not pair");
    }

    void allRanksAreTrimmedAlike()
    {
        const FourRanks run(oneAllReduce);
        COMPARE(allProblems(run.exportAll({"--iterations", "1"})), Strings{});
        for (int rank = 0; rank < 4; ++rank)
            COMPARE(run.et(rank).measuredNames(true), Strings{"gemm1", "ncclDevKernel_allreduce_RING_LL", "update1"});
    }

    void finishedEtsAdaptAsTheirTracesDo()
    {
        const FourRanks run(
            [](int rank) {
                return std::vector<Transfers>{{{"all_to_allv", 1000L * (rank + 1), "dp"}}};
            },
            {{"dp", {0, 1, 2, 3}}});
        const Scratch scratch;
        for (const char* rank : {"0", "1", "2", "3"})
            COMPARE(runCli({"export", run.folder(), "--rank", rank, "-o", scratch / "each/run"}).status, 0);
        COMPARE(runCli({"export", scratch / "each", "--target", "astra-sim", "-o", scratch / "all"}).status, 0);
        COMPARE(run.exportAll({"--target", "astra-sim"}).status, 0);
        COMPARE(parseJson(readFile(scratch / "all.groups.json")), run.groups());
        QVERIFY(readFile(scratch / "all.2.et") == readFile(run.pathOf(2)));
    }
};

TRACEMEND_SUITE(RanksTest)
#include "RanksTest.moc"
#include "core/base/Numbers.h"
