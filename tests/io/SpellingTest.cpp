#include "tests/Suites.h"
#include "tests/io/Files.h"

#include "core/import/files/Pairing.h"

#include <QTest>

using namespace tracemend;
using namespace tracemend::test;

namespace {

/// A pair on its way to the disk. A spelling changes the traces, or how they are written.
struct Pair {
    Json host;
    Json device;
    std::function<std::string(const Json&)> write = [](const Json& trace) { return trace.dump(2); };
    std::string hostName = "host.json";
    std::string deviceName = "device.json";

    Json& events() { return device["traceEvents"]; }
};

void forEachScalar(Json& root, const std::function<void(const std::string& key, Json& value)>& visit)
{
    for (std::vector<Json*> open{&root}; !open.empty();) {
        Json* container = open.back();
        open.pop_back();
        for (const auto& item : container->items()) {
            if (item.value().is_structured())
                open.push_back(&item.value());
            else
                visit(item.key(), item.value());
        }
    }
}

Json reversedKeys(const Json& value) // NOLINT(misc-no-recursion): a synthetic trace is shallow
{
    if (!value.is_structured())
        return value;
    Json result = value.is_array() ? Json::array() : Json::object();
    for (auto item = value.end(); value.is_object() && item != value.begin();) {
        --item;
        result[item.key()] = reversedKeys(*item);
    }
    for (std::size_t at = 0; value.is_array() && at < value.size(); ++at)
        result.push_back(reversedKeys(value[at]));
    return result;
}

void splitIntoHalves(Pair& pair, bool byTime)
{
    std::vector<Json> halves;
    for (Json event : pair.events()) {
        if (event["ph"] != "X") {
            halves.push_back(event);
            continue;
        }
        const double end = event["ts"].get<double>() + event["dur"].get<double>();
        event.erase("dur");
        event["ph"] = "B";
        halves.push_back(event);
        halves.push_back({{"ph", "E"}, {"pid", event["pid"]}, {"tid", event["tid"]}, {"ts", end}});
    }
    if (byTime)
        std::ranges::stable_sort(halves, {}, [](const Json& event) { return event["ts"].get<double>(); });
    pair.events() = halves;
}

void respell(Json& trace, const std::map<std::string, std::string>& words)
{
    std::string text = trace.dump();
    for (const auto& [from, to] : words)
        text = replacedAll(text, from, to);
    trace = Json::parse(text);
}

void quoteNumbers(Pair& pair)
{
    const auto quote = [](const std::string& key, Json& value) {
        if (value.is_number() && !parseInteger(key)) // the elements of an operator's inputs keep their types
            value = value.dump();
    };
    forEachScalar(pair.host, quote);
    forEachScalar(pair.device, quote);
}

void addPoints(Pair& pair)
{
    const auto addPoint = [](const std::string& key, Json& value) {
        if (value.is_number() && !parseInteger(key))
            value = value.get<double>();
    };
    forEachScalar(pair.host, addPoint);
    forEachScalar(pair.device, addPoint);
}

void raiseIds(Pair& pair)
{
    const auto raise = [](Json& id) { id = id.get<std::uint64_t>() + (std::uint64_t{1} << 63); };
    for (Json& node : pair.host["nodes"]) {
        raise(node["id"]);
        raise(node["ctrl_deps"]);
    }
    forEachScalar(pair.events(), [&](const std::string& key, Json& value) {
        if (key == "id" || key == "correlation" || key == "External id" || key.ends_with("corr_id"))
            raise(value);
    });
}

using Spelling = std::function<void(Pair&)>;

Spelling writtenAs(std::function<std::string(const Json&)> write)
{
    return [write = std::move(write)](Pair& pair) { pair.write = write; };
}

Spelling withWords(std::map<std::string, std::string> words)
{
    return [words = std::move(words)](Pair& pair) { respell(pair.device, words); };
}

Spelling named(const char* host, const char* device)
{
    return [=](Pair& pair) {
        pair.hostName = host;
        pair.deviceName = device;
    };
}

std::map<std::string, Spelling> spellings()
{
    return {
        {"byte order mark", writtenAs([](const Json& trace) { return "\xEF\xBB\xBF" + trace.dump(2); })},
        {"CRLF", writtenAs([](const Json& trace) { return replacedAll(trace.dump(2) + '\n', "\n", "\r\n"); })},
        {"minified", writtenAs([](const Json& trace) { return trace.dump(); })},
        {"tabs", writtenAs([](const Json& trace) { return "\n\n" + trace.dump(1, '\t'); })},
        {"spaces around colons",
         writtenAs([](const Json& trace) { return replacedAll(trace.dump(0), "\":", "\" :"); })},
        {"sorted keys", writtenAs([](const Json& trace) { return nlohmann::json(trace).dump(); })},
        {"reversed keys", writtenAs([](const Json& trace) { return reversedKeys(trace).dump(1); })},
        {"gzip", writtenAs([](const Json& trace) { return gzipped(trace.dump()); })},
        {"gzip of several members", writtenAs([](const Json& trace) {
             const std::string text = trace.dump();
             return gzipped(text.substr(0, 5)) + gzipped("") + gzipped(text.substr(5, 999)) +
                    gzipped(text.substr(1004));
         })},
        {"bare array", [](Pair& pair) { pair.device = Json(pair.events()); }},
        {"events in reverse", [](Pair& pair) { std::reverse(pair.events().begin(), pair.events().end()); }},
        {"begin and end, side by side", [](Pair& pair) { splitIntoHalves(pair, false); }},
        {"begin and end, by time", [](Pair& pair) { splitIntoHalves(pair, true); }},
        {"numbers as strings", quoteNumbers},
        {"whole numbers with a point", addPoints},
        {"ids past 2^63", raiseIds},
        {"schema 1.0.1", [](Pair& pair) { pair.host = flattened(pair.host); }},
        {"string pids and tids", withWords({{R"("pid":4000)", R"("pid":"4000")"},
                                            {R"("tid":4100)", R"("tid":"autograd")"},
                                            {R"("pid":0)", R"("pid":"GPU 0")"},
                                            {R"("tid":7,)", R"("tid":"stream 7",)"}})},
        {"old names", withWords({{"cpu_op", "Operator"},
                                 {"user_annotation", "User"},
                                 {"cuda_runtime", "Runtime"},
                                 {R"("kernel")", R"("Kernel")"},
                                 {"ac2g", "async_cpu_to_gpu"},
                                 {"External id", "external id"}})},
        {"ROCm", withWords({{"cudaLaunchKernel", "hipLaunchKernel"}, {"cudaStream", "hipStream"}})},
        {"XPU", withWords({{"cuda_runtime", "xpu_runtime"}, {"cudaLaunchKernel", "urEnqueueKernelLaunch"}})},
        {"MTIA", withWords({{"cuda_runtime", "mtia_runtime"}, {R"("kernel")", R"("mtia_ccp_events")"}})},
        {"misleading extensions", named("kineto.gz", "host_trace.et")},
        {"no extensions", named("b", "a")},
        {"non-ASCII path", named("données ü/主机 trace.json", "données ü/设备.json")},
    };
}

/// The message of each node of the exported ET. With `withIds` off, the traces' own ids are left out.
QStringList exportedNodes(const Pair& pair, bool withIds)
{
    const Folder folder;
    folder.put(pair.hostName, pair.write(pair.host));
    folder.put(pair.deviceName, pair.write(pair.device));
    const Path et = folder.path() / "out.et";
    const Outcome outcome = runCli({"export", folder.path(), "-o", et, "--rank", "0"});
    if (outcome.status != 0 || contains(outcome.out, "warning:"))
        throw std::runtime_error(outcome.out + outcome.err);
    const auto trace = openTrace({et})->model->trace;
    QStringList nodes;
    for (OpIndex op{0}; op < trace->ops.size(); ++op) {
        Json node = trace->recordJson(trace->ops[op]);
        if (!withIds)
            node.update({{"host_id", nullptr}, {"correlation", nullptr}});
        nodes << QString::fromStdString(node.dump());
    }
    return nodes;
}

std::string refusalOf(const std::vector<Path>& inputs)
{
    try {
        openTrace(inputs);
    } catch (const Failure& failure) {
        return failure.what();
    }
    return "nothing was refused";
}

} // namespace

/// However a pair is spelled, named or mixed with other files, it is the same pair.
class SpellingTest : public QObject {
    Q_OBJECT

private slots:
    void spellingExportsTheSameGraph_data()
    {
        QTest::addColumn<QString>("spelling");
        QTest::addColumn<bool>("recordIds");
        for (const auto& [name, spelling] : spellings()) {
            QTest::addRow("%s, with record ids", name.c_str()) << name.c_str() << true;
            QTest::addRow("%s, without record ids", name.c_str()) << name.c_str() << false;
        }
    }
    void spellingExportsTheSameGraph()
    {
        QFETCH(const QString, spelling);
        QFETCH(const bool, recordIds);
        const SyntheticRun run = trainingRun(2, {.worldSize = 2, .recordIds = recordIds, .syncEvents = recordIds});
        Pair pair{run.hostTrace(), run.deviceTrace()};
        const bool withIds = spelling != "ids past 2^63";
        const QStringList expected = exportedNodes(pair, withIds);
        QCOMPARE(expected.filter("sgemm_").size(), 4);
        spellings().at(spelling.toStdString())(pair);
        const QStringList nodes = exportedNodes(pair, withIds);
        QCOMPARE(nodes.size(), expected.size());
        for (qsizetype at = 0; at < nodes.size(); ++at)
            QVERIFY2(nodes[at] == expected[at], qPrintable(nodes[at] + "\nin place of\n" + expected[at]));
    }

    void unrelatedFilesAreSkippedWithANote()
    {
        const Folder folder;
        trainingRun(1).write(folder.path());
        folder.put("config.json", R"({"nodes": [{"name": "gpu-17"}], "lr": 0.1})");
        folder.put("model.pt", "PK\x03\x04 weights");
        folder.put("train.log", "step 1: loss 2.3\n");
        const Inputs inputs = findInputs(std::vector{folder.path()});
        QVERIFY(inputs.paths() == (std::vector{folder.path() / "host.0.json", folder.path() / "device.0.json"}));
        QCOMPARE(inputs.notes.size(), 3U);
        VERIFY_CONTAINS(inputs.notes[1], "model.pt: it is a zip archive");
    }

    void ranksPairByContentAgainstTheirNames()
    {
        const Folder folder;
        for (int rank = 0; rank < 3; ++rank) {
            const SyntheticRun run = trainingRun(1, {.rank = rank, .worldSize = 3});
            folder.put("device" + std::to_string((rank + 1) % 3), run.hostTrace().dump());
            folder.put("host" + std::to_string((rank + 2) % 3), run.deviceTrace().dump());
        }
        const Inputs inputs = findInputs(std::vector{folder.path()});
        QCOMPARE(inputs.ranks.size(), 3U);
        for (const RankInput& input : inputs.ranks)
            QVERIFY(input.paths() == (std::vector{folder.path() / ("device" + std::to_string((input.rank + 1) % 3)),
                                                  folder.path() / ("host" + std::to_string((input.rank + 2) % 3))}));
    }

    void ranksWithOnePidPairByName()
    {
        const Folder folder;
        for (int rank = 0; rank < 2; ++rank)
            trainingRun(1, {.rank = rank, .worldSize = 2, .pid = 7 - rank}).write(folder.path());
        QVERIFY(findInputs(std::vector{folder.path()}).ranks.at(1).paths() ==
                (std::vector{folder.path() / "host.1.json", folder.path() / "device.1.json"}));
    }

    void rankMayFollowTheEvents()
    {
        const Folder folder;
        const SyntheticRun run = trainingRun(1, {.rank = 5, .worldSize = 8});
        folder.putPair(run.hostTrace(), reversedKeys(run.deviceTrace()));
        QCOMPARE(findInputs(std::vector{folder.path()}).ranks.at(0).rank, 5);
    }

    void cyclesOfAScheduleLinkAsOneRun()
    {
        const Folder folder;
        SyntheticRun run = trainingRun(1);
        const auto inFirst = std::ssize(run.deviceTrace()["traceEvents"]);
        addStep(run.work(second), 1);
        Json early = run.deviceTrace();
        Json late = early;
        early["traceEvents"].erase(early["traceEvents"].begin() + inFirst, early["traceEvents"].end());
        late["traceEvents"].erase(late["traceEvents"].begin(), late["traceEvents"].begin() + inFirst);
        folder.put("host", run.hostTrace().dump());
        folder.put("a", late.dump());
        folder.put("b", gzipped(early.dump()));
        const AnalysisPtr analysis = openTrace({folder.path()});
        QCOMPARE(problemKinds(*analysis), QStringList());
        QCOMPARE(analysis->summary->linkedDeviceOps, 8U);
        const Trace& trace = *analysis->model->trace;
        QCOMPARE(trace.deviceFiles[0].source->name(), "b");
        QCOMPARE(textOf(trace.eventJson(opNamed(trace, "ProfilerStep#1").event)["name"]), "ProfilerStep#1");
    }

    void ambiguousFilesAreNamed()
    {
        const Folder folder;
        const SyntheticRun run = trainingRun(1);
        const Path host = folder.put("host", run.hostTrace().dump());
        const Path device = folder.put("device", run.deviceTrace().dump());
        VERIFY_CONTAINS(refusalOf({host, device, folder.put("copy", contentOf(host))}),
                        "host and copy are a host trace and a host trace of the same rank");
        VERIFY_CONTAINS(refusalOf({host, device, folder.put("copy", contentOf(device))}), "not cycles of one run");
        VERIFY_CONTAINS(refusalOf({device, folder.put("linked", run.linkedTrace().dump())}), "a linked trace already");
    }

    void wrongKindOfFileIsNamed_data()
    {
        using namespace std::string_literals;
        QTest::addColumn<QByteArray>("bytes");
        const std::pair<const char*, std::string> files[] = {
            {"empty", ""},
            {"UTF-16 text", "\xFF\xFE{\0\"\0"s},
            {"UTF-16 text; save it", "{\0\"\0s\0"s},
            {"a zip archive", "PK\x03\x04"},
            {"a tar archive", std::string(257, 'x') + "ustar"},
            {"a tar archive; unpack", gzipped(std::string(257, 'x') + "ustar")},
            {"compressed with zstd", "\x28\xB5\x2F\xFD"},
            {"compressed with gzip twice", gzipped(gzipped("{}"))},
            {"a Perfetto protobuf capture", "\n\x06\x50\x01\x40\x02\x68\x01\n\x04\x50\x01\x40\x03"},
            {"an Nsight Systems capture", "NVIDIA Tegra Profiler Report 2024"},
            {"an SQLite database", "SQLite format 3\0"s},
            {"a Git LFS pointer", "version https://git-lfs.github.com/spec/v1\n"},
            {"a repairs file", RepairsFile().text()},
            {"the header of a trace", R"({"schema": "1.1.1-chakra.0.0.4", "pid": 40)"},
            {"a trace behind other text", "Profiler output:\n" + trainingRun(1).deviceTrace().dump()},
            {"JSON with neither", R"([{"loss": 2.3}])"},
            {"text that is not JSON", "Traceback (most recent call last):\n"},
        };
        for (const auto& [description, bytes] : files)
            QTest::newRow(description) << QByteArray::fromStdString(bytes);
    }
    void wrongKindOfFileIsNamed()
    {
        QFETCH(const QByteArray, bytes);
        const Folder folder;
        const Outcome outcome = runCli({"check", folder.put("trace.json", bytes.toStdString())});
        QCOMPARE(outcome.status, 2);
        VERIFY_CONTAINS(outcome.err, std::string("trace.json is not a trace: it is ") + QTest::currentDataTag());
    }
};

TRACEMEND_SUITE(SpellingTest)
#include "SpellingTest.moc"
#include "core/base/Numbers.h"
