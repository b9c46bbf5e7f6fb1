#include "core/import/comm/Libraries.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

#include <QRegularExpression>
#include <fmt/format.h>

using namespace tracemend;
using namespace tracemend::test;

namespace {

std::string casePath(const std::string& name)
{
    return corpus("cases/" + name);
}

Strings joined(Strings first, const Strings& second)
{
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// What a rank's program says that it called in one step, in the words of Exports::communication().
Strings calledBy(const std::string& folder, std::size_t rank)
{
    const QRegularExpression line(QString(R"(rank %1: (\S+) bytes=(\d+) group=\S+(?: peer=(\d+))?)").arg(rank));
    Strings calls;
    for (auto each = line.globalMatch(readFile(folder + "/calls.txt").c_str()); each.hasNext();) {
        const QRegularExpressionMatch call = each.next();
        const QString name = call.captured(1).section("::", 1).remove('_');
        const std::string bytes = call.captured(2).toStdString();
        const std::string peer = call.captured(3).toStdString();
        if (name == "send")
            calls.push_back(fmt::format("send {} {}>{}", bytes, rank, peer));
        if (name == "recv")
            calls.push_back(fmt::format("recv {} {}>{}", bytes, peer, rank));
        for (const char* type : {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"}) {
            if (name.startsWith(QString(type).remove('-')))
                calls.push_back(fmt::format("{} {}", type, bytes));
        }
    }
    return calls;
}

/// The members of each collective's group, in the order of the ET. Those of a group are the ranks that use its name.
std::vector<std::vector<std::size_t>> groupsOf(const Exports& exports, std::size_t rank)
{
    std::vector<std::vector<std::size_t>> groups;
    for (const Json& name : exports.ranks[rank].valuesOf(NodeType::Collective, "pg_name")) {
        groups.emplace_back();
        for (std::size_t other = 0; other < exports.ranks.size(); ++other) {
            if (std::ranges::count(exports.ranks[other].valuesOf(NodeType::Collective, "pg_name"), name) > 0)
                groups.back().push_back(other);
        }
    }
    return groups;
}

} // namespace

class CommTest : public QObject {
    Q_OBJECT

private slots:
    void casesHaveTheirCommunication_data()
    {
        QTest::addColumn<Strings>("expected");
        QTest::newRow("custom-all-reduce") << Strings(4, "all-reduce 2097152");
        QTest::newRow("deepep-dispatch-combine") << Strings{"all-to-all 8192"}; // the dispatch has no size
        QTest::newRow("deepep-dispatch-size") << Strings{"all-to-all 293601280"};
        QTest::newRow("uneven-all-gather-device-only") << Strings{"all-gather 2000"};
        QTest::newRow("torchcomms-batch-op-issue") << Strings{"send 4096 0>1", "recv 4096 1>0"};
        QTest::newRow("copy-engine-collective") << Strings{"all-gather 33554432"};
        QTest::newRow("pynccl") << Strings{"all-reduce 2097152"};
        QTest::newRow("rccl-correlation-zero") << Strings{"all-reduce 4000"};
        QTest::newRow("cpu-only-device-trace") << Strings{"all-reduce 4000"};
        QTest::newRow("batch-launched-outside-annotation")
            << Strings{"send 2000 0>1", "send 4000 0>1", "send 2000 0>1", "send 4000 0>1"};
        QTest::newRow("batch-p2p-without-annotation") << Strings{"send 4096 0>1", "recv 4096 1>0"};
        QTest::newRow("coalesced-all-gather-launched-after") << Strings{"all-gather 5200"};
        QTest::newRow("graph-captured-in-window")
            << Strings{"all-reduce 2000", "all-gather 10000", "all-reduce 2000", "all-gather 10000"};
        QTest::newRow("uneven-all-gather") << Strings{"all-gather 2000"};
    }

    void casesHaveTheirCommunication()
    {
        QFETCH(const Strings, expected);
        const Exports exports({casePath(QTest::currentDataTag())});
        COMPARE(exports.communication(), expected);
        COMPARE(exports.report["ranks"][0]["books"]["communication"]["exported"], expected.size());
    }

    void aTraceWithoutItsDeviceSaysSo()
    {
        COMPARE(problemOf(rankReport("cases/cpu-only-device-trace"), "missing-trace")["severity"], "warning");
    }

    void batchedTransfersFindTheirPeers()
    {
        const Exports exports({casePath("batched-p2p")});
        const Strings last{"all-reduce 2097152"};
        COMPARE(exports.communication(0), joined({"send 2000 0>1", "recv 2000 3>0", "send 4000 0>2"}, last));
        COMPARE(exports.communication(1), joined({"send 2000 1>3", "recv 2000 0>1", "send 4000 1>3"}, last));
        COMPARE(exports.communication(2), joined({"recv 4000 0>2"}, last));
        COMPARE(exports.communication(3), joined({"send 2000 3>0", "recv 2000 1>3", "recv 4000 1>3"}, last));
        COMPARE(exports.problems(), Strings{});
    }

    void eitherTraceAloneGivesTheSame_data()
    {
        QTest::addColumn<QString>("side");
        for (const char* folder : {"cases/batched-p2p", "cases/uneven-all-gather", "parallel/coalesced"})
            QTest::newRow(folder) << "host";
        QTest::newRow("cases/every-collective") << "host";
        QTest::newRow("cases/every-collective/") << "device";
    }

    void eitherTraceAloneGivesTheSame()
    {
        QFETCH(const QString, side);
        const Exports pairs({corpus(QTest::currentDataTag())});
        const Exports alone(filesOf(corpus(QTest::currentDataTag()), side.toStdString()));
        COMPARE(alone.ranks.size(), pairs.ranks.size());
        for (std::size_t rank = 0; rank < pairs.ranks.size(); ++rank)
            COMPARE(alone.communication(rank), pairs.communication(rank));
    }

    void sizesAreThoseOfTheInput()
    {
        const Strings all = Exports({casePath("every-collective")}).communication();
        for (const char* each :
             {"all-gather 2000", "reduce-scatter 8000", "all-to-all 8000", "scatter 8000", "gather 2000", "barrier 0"})
            QVERIFY2(std::ranges::count(all, each) > 0, each);
    }

    void unevenGathersAndSendsInTwoGroupsAreLegal()
    {
        const Exports uneven({casePath("uneven-all-gather")});
        COMPARE(uneven.communication(1), Strings{"all-gather 6000"});
        COMPARE(uneven.problems(), Strings{});
        COMPARE(Exports({casePath("p2p-two-groups")}).problems(), Strings{});
    }

    void unknownSizesAreEstimatedForASimulator()
    {
        const Exports plain({casePath("graph-replay-only")});
        const Json listed = plain.ranks[0].valuesOf(NodeType::Compute, "comm_incomplete");
        COMPARE(std::ranges::count(listed, "all-gather"), 2);
        COMPARE(problemOf(plain.report["ranks"][0], "incomplete-communication")["count"], 4);

        const Exports fixed({casePath("graph-replay-only"), "--target", "astra-sim", "--fix", "auto"});
        const auto types = fixed.ranks[0].valuesOf(NodeType::Collective, "comm_type").get<std::vector<CommType>>();
        QVERIFY(types ==
                (std::vector{CommType::AllReduce, CommType::AllGather, CommType::AllReduce, CommType::AllGather}));
        COMPARE(fixed.ranks[0].valuesOf(NodeType::Collective, "origin"), Strings(4, "estimated"));
    }

    void anIdleRankTakesPartInAnAllToAll()
    {
        const Exports exports({casePath("a2a-idle-rank-no-kernel")});
        COMPARE(exports.communication(2), Strings{"all-to-all 0", "all-reduce 4000"});
        COMPARE(exports.problems(), Strings{});
    }

    void anExchangeOfUnknownSizeIsReported()
    {
        for (const char* name : {"transformer-engine-ring-exchange", "deepep-dispatch-size"})
            COMPARE(kindsOf(check({casePath(name)})["ranks"][0]), Strings{"incomplete-communication"});
    }

    void peerCopiesCarryAnAllGather()
    {
        const Exports exports({casePath("async-tp-all-gather-on-local-copy"), "--target", "astra-sim"});
        const Et& et = exports.ranks[0];
        for (int peer = 1; peer <= 3; ++peer) {
            const ExportedNode& copy = et.named("Memcpy PtoP (Device -> Device)", peer - 1);
            QVERIFY(copy.type == NodeType::Collective);
            QVERIFY(et.dependsOn(et.named(fmt::format("gemm_{}", peer)), copy));
        }
        VERIFY_NEAR(exports.report["simulator"]["network"]["bytes_per_second"], 300e9, 0.1);
    }

    void aRuleLeavesRecordedSizesAlone()
    {
        const Exports exports(
            {casePath("sizes-differ-by-stage"), "--communication", "nccl*=all-reduce,bytes=4000,group=mesh_dp"});
        COMPARE(exports.communication(0), Strings{"all-reduce 4000", "all-reduce 28"});
        COMPARE(exports.communication(2), Strings{"all-reduce 20000", "all-reduce 28"});
    }

    void aRuleWithAGroupThatNoRankHasIsNotTaken()
    {
        const Outcome outcome =
            runCli({"check", casePath("sizes-differ-by-stage"), "--communication", "nccl*=all-reduce,group=tp"});
        VERIFY_CONTAINS(outcome.out + outcome.err, "tp");
        QVERIFY(!contains(outcome.out, "No problems"));
    }

    void recordingsExportWhatTheyCalled_data()
    {
        QTest::addColumn<Strings>("rules");
        for (const char* folder :
             {"async-overlap", "checkpoint-ddp", "coalesced", "compiled-tensor-parallel", "expert-parallel", "fsdp",
              "gradient-accumulation", "pipeline-1f1b", "ring", "tensor-parallel"})
            QTest::newRow(folder) << Strings{};
        QTest::newRow("subgroups") << Strings{
            "c10d::allreduce_=all-reduce,bytes=4,group=0", "c10d::allreduce_=all-reduce,bytes=4000,group=1",
            "c10d::allreduce_=all-reduce,bytes=4000,group=2", "c10d::allreduce_=all-reduce,bytes=12000,group=3",
            "c10d::allreduce_=all-reduce,bytes=12000,group=4"};
        QTest::newRow("fsdp-by-tensor-parallel") << Strings{"c10d::_allgather_base_=all-gather,group=mesh_dp",
                                                            "c10d::_reduce_scatter_base_=reduce-scatter,group=mesh_dp"};
    }

    void recordingsExportWhatTheyCalled()
    {
        QFETCH(const Strings, rules);
        const std::string folder = corpus(std::string("parallel/") + QTest::currentDataTag());
        Strings arguments{folder};
        for (const std::string& rule : rules)
            arguments = joined(arguments, {"--communication", rule});
        const Exports exports(arguments);
        COMPARE(exports.problems(), Strings{});
        for (std::size_t rank = 0; rank < exports.ranks.size(); ++rank) {
            // The order of an ET is that of the transfers, and a receive may be posted long before its own.
            const Strings step = calledBy(folder, rank);
            QVERIFY(!step.empty());
            const Strings called = joined(step, step);
            const Strings exported = exports.communication(rank);
            COMPARE(std::multiset(exported.begin(), exported.end()), std::multiset(called.begin(), called.end()));
            COMPARE(exports.report["ranks"][rank]["linked_host_ops"], exports.report["ranks"][rank]["host_ops"]);
        }
    }

    void unnamedGroupsAreListedAndNotGuessed()
    {
        const Json problem = problemOf(rankReport("parallel/subgroups"), "incomplete-communication");
        COMPARE(problem["count"], 6);
        VERIFY_CONTAINS(textOf(problem["message"]), "0, 1");
    }

    void theCaptureScriptNamesEachGroup()
    {
        const Exports mesh({corpus("what-if/mesh/even")});
        COMPARE(mesh.problems(), Strings{});
        for (std::size_t rank = 0; rank < 4; ++rank) {
            const Strings step{"all-reduce 2000", "all-reduce 2000", "all-reduce 16000"};
            COMPARE(mesh.communication(rank), joined(step, step));
            const std::vector row{rank / 2 * 2, rank / 2 * 2 + 1};
            const std::vector column{rank % 2, rank % 2 + 2};
            COMPARE(groupsOf(mesh, rank), std::vector{row, row, column, row, row, column});
        }
    }

    void unevenSplitsAreKept()
    {
        const Exports exports({corpus("parallel/expert-parallel")});
        COMPARE(exports.ranks[0].valuesOf(NodeType::Collective, "in_split_size")[1], "[52, 8, 4, 0]");
    }

    void aRuleMarksEveryMatchAndFitsAnotherCapture()
    {
        const auto capture = [](int steps) {
            auto folder = std::make_unique<Scratch>();
            simpleRun(steps, {.worldSize = 1}).write(folder->path());
            return folder;
        };
        const auto first = capture(2);
        const Scratch scratch;
        const Exports marked({first->path(), "--communication", "aten::su?=all-reduce,bytes=64", "--save-repairs",
                              scratch / "rules.json"});
        COMPARE(marked.communication(), Strings(2, "all-reduce 64"));
        COMPARE(marked.ranks[0].named("sum").type, NodeType::Collective);
        COMPARE(Exports({capture(3)->path(), "--repairs", scratch / "rules.json"}).communication(),
                Strings(3, "all-reduce 64"));
    }

    void aRuleMakesComputeOrSaysThatItMatchesNothing()
    {
        const Exports compute({casePath("pynccl"), "--communication", "nccl*=compute"});
        COMPARE(compute.communication(), Strings{});
        COMPARE(compute.report["ranks"][0]["books"]["communication"]["left_out"], Json{{"made_compute", 1}});
        COMPARE(problemsOf(check({casePath("pynccl"), "--communication", "nothing*=all-reduce"})),
                Strings{"skipped-repair 1"});
        const Outcome refused = runCli({"check", casePath("pynccl"), "--communication", "nccl*=sum"});
        COMPARE(refused.status, 2);
        VERIFY_CONTAINS(refused.err, "has no TYPE");
    }

    void anyWorkUnderACallCarriesIt()
    {
        SyntheticRun run({.worldSize = 2});
        run.begin("step").communicate({{"allreduce", 4000}}, 100 * us).syncDevice().end();
        Json device = run.deviceTrace();
        for (Json& event : device["traceEvents"]) {
            if (textOf(member(event, "cat")) == "kernel") {
                event["name"] = "unheard_of_ring_step";
                event["args"] = {
                    {"correlation", event["args"]["correlation"]}, {"device", 0}, {"stream", event["tid"]}};
            }
        }
        COMPARE(Document(run.hostTrace(), device).exported().named("unheard_of_ring_step")["comm_size"], 4000);
    }

    void aCallWhoseKernelIsLostIsReported()
    {
        SyntheticRun run({.worldSize = 2});
        run.begin("step")
            .op("aten::mm", "gemm", 50 * us)
            .communicate({{"allreduce", 4000}}, 100 * us)
            .syncDevice()
            .end();
        Json device = run.deviceTrace();
        COMPARE(eraseRecords(device,
                             [](const Json& event) {
                                 return textOf(member(event, "cat")) == "kernel" &&
                                        textOf(event["name"]).starts_with("nccl");
                             }),
                1);
        const Document document(run.hostTrace(), device);
        COMPARE(std::ranges::count(document.problems(), "lost-communication 1"), 1);
        COMPARE(document.exported().valuesOf(NodeType::Collective, "comm_size"), Json::array({4000}));
    }

    void kernelsAreKnownByTheirFunction()
    {
        const std::pair<const char*, CommType> known[] = {
            {"void vllm::cross_device_reduce_1stage<__half, 2>(vllm::RankData*, int)", CommType::AllReduce},
            {"void (anonymous namespace)::multimem_all_gather_kernel<16>(char*, char*)", CommType::AllGather},
            {"void deep_ep::intranode::dispatch<8, 768, 8192>(int4*)", CommType::AllToAll},
            {"ncclSymkDevKernel_AllReduce_AGxLL_R_sum_f32(ncclSymkDevWorkArgs4K)", CommType::Unknown},
            {"mscclKernel_Sum_half_LL(ncclDevComm*)", CommType::Unknown}};
        for (const auto& [name, type] : known) {
            QVERIFY2(findKernel(name), name);
            QVERIFY2(type == CommType::Unknown || findKernel(name)->type == type, name);
        }
        for (const char* compute :
             {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float>>(at::native::ReduceOp<float>)",
              "void at::native::_scatter_gather_elementwise_kernel<128, 4>(int)", "triton_poi_fused_all_reduce_0",
              "void cub::DeviceReduceKernel<ncclDevKernel_Like>(float*)", "void splitKreduce_kernel<32, 16>(float*)"})
            QVERIFY2(!findKernel(compute), compute);
    }
};

TRACEMEND_SUITE(CommTest)
#include "CommTest.moc"
