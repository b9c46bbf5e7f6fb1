#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// Four ranks whose `gemm` takes the longer the higher the rank. A second kernel follows it, which ends on all ranks at
/// once if it `communicates`, and else takes 50 us.
void writeUnevenJob(const Scratch& folder, const std::string& kernel, bool communicates, int ranks = 4)
{
    for (int rank = 0; rank < ranks; ++rank) {
        SyntheticRun run({.rank = rank, .worldSize = 4});
        for (int step = 0; step < 3; ++step) {
            run.begin("ProfilerStep#" + std::to_string(step)).op("aten::mm", "gemm", (200 + 100 * rank) * us);
            run.op("custom::op", kernel, (50 + (communicates ? 100 * (3 - rank) : 0)) * us).syncDevice().end();
        }
        run.write(folder.path());
    }
}

Json firstRankOf(const Scratch& folder)
{
    return check({folder.path()})["ranks"][0];
}

} // namespace

/// Communication and device work that no table knows.
class UnknownWorkTest : public QObject {
    Q_OBJECT

private slots:
    void aKernelThatStartsApartAndEndsTogetherIsReported()
    {
        const Scratch folder;
        writeUnevenJob(folder, "private_kernel", true);
        COMPARE(problemsOf(firstRankOf(folder)), Strings{"possible-communication 3"});
        VERIFY_CONTAINS(textOf(firstRankOf(folder)["problems"][0]["message"]),
                        "--communication private_kernel=all-reduce");
        COMPARE(check({folder.path(), "--fix", "auto"})["ranks"][0]["books"]["communication"]["read"], 3);
    }

    void computeIsLeftAlone()
    {
        for (const char* name : {"private_kernel", "reduce_kernel", "index_gather", "scatter_add", "small_reduce"}) {
            const Scratch folder;
            writeUnevenJob(folder, name, false);
            COMPARE(problemsOf(firstRankOf(folder)), Strings{});
        }
    }

    void oneRankOfManyGoesByNames()
    {
        const Scratch named;
        writeUnevenJob(named, "homemade_allreduce_v2", true, 1);
        COMPARE(kindsOf(firstRankOf(named)), Strings{"possible-communication"});
        const Scratch unnamed;
        writeUnevenJob(unnamed, "private_kernel", true, 1);
        VERIFY_CONTAINS(jsonText(check({unnamed.path()})["notes"]), "shows no communication");
    }

    void aRuleThatSaysComputeSettlesIt()
    {
        const Scratch folder;
        writeUnevenJob(folder, "private_kernel", true);
        COMPARE(problemsOf(check({folder.path(), "--communication", "private_kernel=compute"})["ranks"][0]), Strings{});
    }

    void anEventThatALaunchLeadsToIsADeviceOpAndOthersAreCounted()
    {
        const Scratch folder;
        folder.write("trace.json", R"([
{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1, "ts": 100, "dur": 20, "args": {"a": 1}},
{"ph": "s", "cat": "async_npu", "name": "torch_to_npu", "id": 5, "pid": 1, "tid": 1, "ts": 110},
{"ph": "X", "name": "MatMul", "pid": 2, "tid": 3, "ts": 130, "dur": 40, "args": {"a": 1}},
{"ph": "f", "cat": "async_npu", "name": "torch_to_npu", "id": 5, "pid": 2, "tid": 3, "ts": 130},
{"ph": "X", "name": "Notify Wait", "pid": 2, "tid": 4, "ts": 140, "dur": 10, "args": {"a": 1}}])");
        const Json rank = firstRankOf(folder);
        COMPARE(rank["linked_device_ops"], 1);
        COMPARE(problemsOf(rank), Strings{"unread-events 1"});
    }
};

TRACEMEND_SUITE(UnknownWorkTest)
#include "UnknownWorkTest.moc"
