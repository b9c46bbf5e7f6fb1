#include "tests/Suites.h"
#include "tests/core/support/Checks.h"
#include "tests/core/support/Corpus.h"
#include "tests/core/support/Document.h"
#include "tests/core/support/Exports.h"
#include "tests/core/support/Runs.h"

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// The name, start and whole duration of each measured host node, in the order of the file.
Json timesOf(const Et& et, const std::set<std::int64_t>& without)
{
    Json times = Json::array();
    for (const ExportedNode& node : et.nodes) {
        if (!node.measured() || node.onDevice() || !node["host_id"].is_number())
            continue;
        const auto id = node["host_id"].get<std::int64_t>();
        if (!without.contains(id))
            times.push_back({node.name, node.start, node["inclusive_ns"]});
    }
    return times;
}

Strings operatorsOf(const Et& et)
{
    Strings names = et.measuredNames(false);
    std::erase_if(names, [](const std::string& name) { return !name.starts_with("aten::"); });
    return names;
}

} // namespace

/// Where a host record's parent contradicts the measured times, the times decide.
class CallTreeTest : public QObject {
    Q_OBJECT

private slots:
    void aPlaceholderLiesWhereItsChildrenRan()
    {
        const Exports exports({corpus("cases/absent-parent-false-cycle")});
        COMPARE(kindsOf(exports.report["ranks"][0]), Strings{"missing-parent"});
        const Et& et = exports.ranks[0];
        const ExportedNode& placeholder = et.withId(et.named("aten::mm").controlDeps.at(0));
        COMPARE(placeholder["origin"], "placeholder");
        COMPARE(placeholder.controlDeps, std::vector{et.named("ProfilerStep#1").id});
        QVERIFY(et.dependsOn(et.named("gemm"), et.named("aten::mm")));
    }

    void theExternalIdSettlesASharedCorrelation()
    {
        const Et et = Et::parse(exportOne({corpus("cases/shared-correlation-wrong-launcher")}));
        COMPARE(et.named("b").controlDeps, std::vector{et.named("aten::add").id});
    }

    void checkpointingKeepsEveryOperatorInItsPlace()
    {
        for (const char* folder : {"parallel/checkpoint-single", "parallel/checkpoint-ddp"}) {
            const Exports pairs({corpus(folder)});
            const Exports alone(filesOf(corpus(folder), "device"));
            COMPARE(pairs.problems(), Strings{});
            for (const ExportedNode& node : pairs.ranks[0].nodes)
                QVERIFY(node["origin"] != "placeholder" && node["origin"] != "untimed");
            QVERIFY(operatorsOf(pairs.ranks[0]).size() > 500);
            COMPARE(operatorsOf(pairs.ranks[0]), operatorsOf(alone.ranks[0]));
        }
    }

    void lostHostRecordsLeaveTheOthersAsTheyWere()
    {
        for (int seed = 0; seed < 60; ++seed) {
            const SyntheticRun run = randomRun(seed);
            Dice dice(seed);
            const int percentLost = 1 + dice.below(40);
            std::set<std::int64_t> lost;
            Json host = run.hostTrace();
            eraseRecords(host, [&](const Json& record) {
                return dice.below(100) < percentLost && lost.insert(record["id"].get<std::int64_t>()).second;
            });

            const Document damaged(host, run.deviceTrace());
            for (const std::string& problem : damaged.problems())
                QVERIFY2(!problem.starts_with("cycle"), qPrintable(QString("seed %1").arg(seed)));
            const Et et = damaged.exported();
            COMPARE(et.faults(), Strings{});
            const Et sound = Document(run).exported();
            COMPARE(timesOf(et, lost).size(), timesOf(sound, lost).size());
            if (damaged.trace().findings.idsPresent)
                COMPARE(Json::diff(timesOf(sound, lost), timesOf(et, lost)), Json::array());
            // With no ids, nothing tells which of two like neighbours lost its record.
            const Json all = timesOf(sound, {});
            auto next = all.begin();
            for (const Json& kept : timesOf(et, lost)) {
                next = std::find(next, all.end(), kept);
                QVERIFY2(next != all.end(), qPrintable(QString("seed %1: %2").arg(seed).arg(jsonText(kept).c_str())));
            }
        }
    }
};

TRACEMEND_SUITE(CallTreeTest)
#include "CallTreeTest.moc"
