#include "core/target/OperatorCost.h"
#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Cli.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Two ranks that each run a program.
void writeTwoRanks(const Scratch& folder, const std::function<void(SyntheticRun&)>& program)
{
    for (const int rank : {0, 1}) {
        SyntheticRun run({.rank = rank, .worldSize = 2});
        program(run.begin("ProfilerStep#0"));
        run.syncDevice().end().write(folder.path());
    }
}

void computeThenReduce(SyntheticRun& run)
{
    run.op("aten::mm", "gemm", millisecond).communicate({{"allreduce", 1 << 20}}, 200 * us).waitForCommunication();
}

std::int64_t operationsOf(std::string_view name, std::string_view shapes, std::string_view values = "[]")
{
    std::string types = "[";
    for (std::size_t at = 0; at < parseJson(shapes).size(); ++at)
        types += at == 0 ? R"-("Tensor(float)")-" : R"-(,"Tensor(float)")-";
    return costOfCall({name, values, shapes, types + "]", "[]", "[]"}).value().operations;
}

} // namespace

/// Exports for ASTRA-sim, for other hardware and for more ranks.
class SimulatorTest : public QObject {
    Q_OBJECT

private slots:
    void productsCountTwoOperationsForEachTerm()
    {
        COMPARE(operationsOf("aten::mm", "[[4, 8], [8, 16]]"), 2 * 4 * 8 * 16);
        COMPARE(operationsOf("aten::addmm", "[[16], [4, 8], [8, 16]]"), 2 * 4 * 8 * 16);
        COMPARE(operationsOf("aten::bmm", "[[3, 4, 8], [3, 8, 16]]"), 2 * 3 * 4 * 8 * 16);
        COMPARE(operationsOf("aten::relu", "[[4, 8]]"), 0);
    }

    void countsAreThoseOfPyTorch_data()
    {
        QTest::addColumn<QString>("model");
        QTest::newRow("transformer") << "transformer";
        QTest::newRow("cnn") << "cnn";
    }

    void countsAreThoseOfPyTorch()
    {
        QFETCH(const QString, model);
        const std::string folder = corpus("counted/" + model.toStdString());
        const Exports exports({folder});
        std::int64_t sum = 0;
        for (const ExportedNode& node : exports.ranks[0].nodes)
            sum += integerOf(node["num_ops"]).value_or(0);
        COMPARE(sum, std::stoll(readFile(folder + "/operations.txt")));
    }

    void thePredictionIsTheLongestChainWhereNothingRunsSideBySide()
    {
        const Scratch folder;
        writeTwoRanks(folder, computeThenReduce);
        const Exports exports({folder.path(), "--target", "astra-sim"});
        COMPARE(exports.problems(), Strings{"uncertain-hardware 1"}); // no kernel has shapes
        const double prediction = exports.report["simulator"]["replay_only_us"][0];
        QVERIFY(std::abs(prediction - static_cast<double>(exports.ranks[0].replay())) < 2);
    }

    void kernelsSideBySideArePredictedToQueue()
    {
        const Scratch folder;
        writeTwoRanks(folder, [](SyntheticRun& run) {
            run.op("aten::mm", "left", 10 * millisecond, 7).op("aten::mm", "right", 10 * millisecond, 8);
        });
        const Exports exports({folder.path(), "--target", "astra-sim"});
        const Json problem = problemOf(exports.report["ranks"][0], "simulator-mismatch");
        VERIFY_CONTAINS(textOf(problem["message"]), "several streams");
        const double prediction = exports.report["simulator"]["replay_only_us"][0];
        QVERIFY(prediction >= 20'000 && prediction < 20'500);
    }

    void linksAreFittedToTheTransfers()
    {
        // On two ranks, an all-gather is one step in which each sends its input: here 10 us, and 1 us for 1,000 bytes.
        const Scratch folder;
        writeTwoRanks(folder, [](SyntheticRun& run) {
            for (const std::int64_t bytes : {10'000, 100'000, 1'000'000})
                run.communicate({{"_allgather_base", bytes}}, 10 * us + bytes).waitForCommunication();
        });
        const Json network = Exports({folder.path(), "--target", "astra-sim"}).report["simulator"]["network"];
        COMPARE(std::llround(network["bytes_per_second"].get<double>() / 1e6), 1000);
        COMPARE(std::llround(network["latency_us"].get<double>()), 10);
    }

    void anEditedConfigurationIsKept()
    {
        const Scratch folder;
        const Scratch out;
        writeTwoRanks(folder, computeThenReduce);
        Strings command{"export", folder.path(), "--target", "astra-sim", "-o", out / "run"};
        VERIFY_CONTAINS(runCli(command).out, "--network-configuration=" + out / "run.network.yml");

        const std::string edited = readFile(out / "run.system.json") + "\n";
        out.write("run.system.json", edited);
        command.insert(command.end(), {"--world-size", "4"});
        VERIFY_CONTAINS(runCli(command).out, "which has been edited");
        COMPARE(readFile(out / "run.system.json"), edited);
        VERIFY_CONTAINS(readFile(out / "run.network.yml"), "npus_count: [ 4 ]");
    }

    void shardsFollowTheWorldSize()
    {
        const Scratch out;
        COMPARE(runCli({"export", corpus("parallel/fsdp"), "--world-size", "8", "--iterations", "0", "-o", out / "run"})
                    .status,
                0);

        // The layers have 131,072 bytes each, and are gathered twice and reduced once.
        const Et last = Et::read(out / "run.7.et");
        COMPARE(last.valuesOf(NodeType::Collective, "comm_size"),
                std::vector{16'384, 16'384, 16'384, 16'384, 131'072, 131'072});
        COMPARE(Et::read(out / "run.0.et").valuesOf(NodeType::Collective, "origin"), Strings(6, "adapted"));
    }

    void aJobThatIsNotDataParallelKeepsItsSize()
    {
        for (const char* job :
             {"parallel/pipeline-1f1b", "parallel/expert-parallel", "parallel/tensor-parallel", "parallel/subgroups"})
            VERIFY_CONTAINS(runCli({"check", corpus(job), "--world-size", "8"}).err, "only a data-parallel job");
    }

    void memoryNodesOfOtherProducersStay()
    {
        constexpr auto memoryLoad = static_cast<NodeType>(2);
        const Et et{{{.id = 1, .name = "load", .type = memoryLoad, .attributes = {{"tensor_size", 4096}}},
                     {.id = 2, .name = "gemm", .dataDeps = {1}, .duration = 10}}};
        const Scratch folder;
        for (const char* name : {"run.0.et", "run.1.et"})
            folder.write(name, et.bytes());
        QVERIFY(Exports({folder.path(), "--target", "astra-sim"}).ranks[0].named("load").type == memoryLoad);
    }
};

TRACEMEND_SUITE(SimulatorTest)
#include "SimulatorTest.moc"
