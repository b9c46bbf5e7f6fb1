#include "tests/fuzz/Readers.h"

#include "core/base/JsonMender.h"
#include "core/base/Parallel.h"
#include "core/diagnose/Dump.h"
#include "core/export/EtWriter.h"
#include "core/export/LinkedJsonWriter.h"
#include "core/graph/GraphFaults.h"
#include "core/import/files/RecordStream.h"
#include "core/import/read/LoadTrace.h"
#include "core/job/Analysis.h"
#include "core/sample/SyntheticRun.h"

#include <fstream>

#include <unistd.h>

namespace tracemend::fuzz {
namespace {

namespace fs = std::filesystem;

void require(bool holds, const char* promise)
{
    if (!holds)
        throw std::logic_error(promise);
}

/// With a record on each line.
std::string linesOf(const Json& trace)
{
    std::string text;
    for (const auto& item : trace.items()) {
        text += (text.empty() ? "{\"" : ",\"") + item.key() + "\":";
        if (!item.value().is_array()) {
            text += jsonText(item.value());
            continue;
        }
        for (const Json& record : item.value())
            text += (text.ends_with(':') ? "[\n" : ",\n") + jsonText(record);
        text += "\n]";
    }
    return text + '}';
}

SyntheticRun smallRun(bool recordIds)
{
    SyntheticRun run({.worldSize = 2, .recordIds = recordIds, .syncEvents = recordIds});
    run.earlierKernel("fill", 5 * microsecond);
    run.begin("ProfilerStep#1").op("aten::mm", "sgemm", 40 * microsecond).onThread(2);
    run.begin("autograd::engine::evaluate_function: MmBackward0").communicate({{"allreduce", 64}}, 30 * microsecond);
    run.end().waitForCommunication().onThread(1).end();
    run.begin("ProfilerStep#2").op("aten::mm", "sgemm", 40 * microsecond).syncStream().end();
    return run;
}

/// The folder of one process, with the sound pair whose halves are the partners of fuzzed traces.
class Bench {
public:
    Bench() : m_folder(fs::temp_directory_path() / ("tracemend-fuzz-" + std::to_string(::getpid())))
    {
        fs::create_directories(m_folder);
        host = {put("host", linesOf(smallRun(true).hostTrace())), InputKind::Host};
        device = {put("device", linesOf(smallRun(true).deviceTrace())), InputKind::Device};
        pair = loadTrace({0, host, {device}}, progress);
    }
    ~Bench()
    {
        std::error_code error;
        fs::remove_all(m_folder, error);
    }
    Bench(const Bench&) = delete;
    Bench& operator=(const Bench&) = delete;

    Path path(const char* name) const { return m_folder / name; }
    Path put(const char* name, std::string_view bytes) const
    {
        std::ofstream(path(name), std::ios::binary) << bytes;
        return path(name);
    }

    Progress progress;
    InputFile host;
    InputFile device;
    std::shared_ptr<const Trace> pair;

private:
    Path m_folder;
};

Bench& bench()
{
    static Bench instance;
    return instance;
}

class PlaceCollector final : public RecordParser {
public:
    explicit PlaceCollector(std::vector<RecordRef>& places) : m_places(places) {}

    void parse(fields::Object record) override
    {
        fields::forEach(record, [](fields::Key, fields::Value& value) { fields::check(value); });
    }
    void keep(RecordRef place, bool /*mended*/) override { m_places.push_back(place); }
    void commit() override {}

private:
    std::vector<RecordRef>& m_places;
};

void splitRecords(const Path& path, std::string_view bytes)
{
    const Mended mended = mendJson(bytes);
    require(mended.consumed <= bytes.size(), "the mender stays within its text");
    require(validUtf8(mended.json) == mended.json, "mended JSON is UTF-8");
    const Source source(path);
    const auto array = findRecordArray(source);
    if (!array)
        return;
    for (const std::size_t chunkSize : {defaultChunkSize, 1 + bytes.size() % 700}) {
        std::vector<RecordRef> places;
        const FileReport report = streamRecords(
            source, array->kind, [&] { return std::make_unique<PlaceCollector>(places); }, bench().progress, nullptr,
            chunkSize);
        require(report.records == places.size(), "every record is counted");
        require(source.compressed() || report.fingerprint.bytes == bytes.size(), "the whole file is read");
        std::uint64_t end = array->begin;
        for (const RecordRef place : places) {
            require(place.offset() >= end, "records are in order and apart");
            end = place.offset() + place.size();
        }
        require(end <= report.fingerprint.bytes, "records lie within the file");
    }
}

void analyseAndExport(const std::shared_ptr<const Trace>& trace, Repairs repairs)
{
    Progress& progress = bench().progress;
    AnalysisPtr analysis = analyse(trace, repairs, nullptr, progress);
    const OpIndex some = static_cast<OpIndex>(trace->files().back()->report.fingerprint.crc64 % trace->ops.size());
    jsonText(
        dumpOp(*analysis->model, some, adviseOn(*analysis->model, some), edgesAround(analysis->model->graph, some)));
    analysis = withReplay(fixAutomatically(std::move(analysis), repairs, progress), progress);
    if (const auto faults = findGraphFaults(*analysis->model); !faults.empty())
        throw std::logic_error("the graph breaks an invariant: " + faults.front());
    if (anyError(analysis->summary->problems))
        return;
    OutputFile file(bench().path("output"));
    writeEt(plainExport(*analysis->model, Progress()), file, progress);
    if (trace->traits.isPair && some % 4 == 0)
        writeLinkedJson(*analysis->model, file, progress);
}

void readRepairs(std::string_view bytes)
{
    const RepairsFile file = RepairsFile::parse(bytes, "input");
    require(RepairsFile::parse(file.text(), "saved").text() == file.text(), "saved repairs read back the same");
    analyseAndExport(bench().pair, file.repairs);
}

RankInput inputFor(std::string_view reader, const Path& path, bool alone)
{
    RankInput input;
    if (reader == "device") {
        input.devices.push_back({path, InputKind::Device});
        if (!alone)
            input.host = bench().host;
        return input;
    }
    input.host = {path, reader == "host" ? InputKind::Host : reader == "et" ? InputKind::Et : InputKind::Linked};
    if (reader == "host" && !alone)
        input.devices.push_back(bench().device);
    return input;
}

RepairsFile everyRepair(const Trace& trace)
{
    const OpIndex kernel = trace.deviceBegin + 1;
    RepairsFile file{{{0, identitiesOf(trace)}}, {}};
    const OpIndex host(1);
    file.repairs = {makeRepair<action::Link>(trace, {kernel}, host + 1),
                    makeRepair<action::LinkByNeighbours>(trace, {kernel}),
                    makeRepair<action::Unlink>(trace, {kernel}),
                    makeRepair<action::AcceptEstimate>(trace, {kernel}),
                    makeRepair<action::Drop>(trace, {kernel}),
                    makeRepair<action::Match>(trace, {host}, host + 2),
                    makeRepair<action::Reparent>(trace, {host}, host + 2),
                    makeEdgeRepair<action::AddDependency>(trace, {{kernel, host}}),
                    makeEdgeRepair<action::RemoveDependency>(trace, {{kernel, host}}),
                    makeEditComm(trace, {kernel + 1}, {CommType::Send, 128, "0", 1})};
    file.repairs.push_back(makeSetTime(trace, {kernel}, SyntheticRun::startTime, microsecond));
    file.repairs.push_back(makeShiftClock(trace, -microsecond));
    file.repairs.push_back(makeAccept(0, "unlinked-kernel"));
    file.repairs.push_back(makeTrim({"ProfilerStep", std::pair<Index, Index>(1, 1), {}}));
    file.repairs.push_back(makeTrim({"", {}, std::pair(SyntheticRun::startTime, SyntheticRun::startTime + second)}));
    return file;
}

} // namespace

void feed(std::string_view reader, std::string_view bytes)
{
    setThreadCount(1); // coverage must depend on the input alone
    try {
        if (reader == "repairs") {
            readRepairs(bytes);
            return;
        }
        const Path path = bench().put("input", bytes);
        if (reader == "records" || reader == "et")
            identify(path);
        if (reader == "records")
            splitRecords(path, bytes);
        else
            analyseAndExport(loadTrace(inputFor(reader, path, bytes.size() % 4 == 0), bench().progress), {});
    } catch (const Failure& failure) {
        require(*failure.what() != '\0', "a refusal has a message");
    }
}

void writeSeeds(const Path& folder)
{
    for (const bool recordIds : {true, false}) {
        const std::string name = recordIds ? "with-ids" : "without-ids";
        writeFile(folder / "device" / name, linesOf(smallRun(recordIds).deviceTrace()));
    }
    const std::string host = linesOf(smallRun(true).hostTrace());
    writeFile(folder / "host/sound", host);
    writeFile(folder / "host/forked", host.substr(0, host.rfind('\n', host.size() / 2) + 1) + host);
    writeFile(folder / "linked/chakra", linesOf(smallRun(true).linkedTrace()));

    SyntheticRun tiny;
    tiny.op(R"(say "C:\data")", "sgemm", microsecond);
    writeFile(folder / "records/host", linesOf(tiny.hostTrace()));
    writeFile(folder / "records/bare", jsonText(tiny.deviceTrace()["traceEvents"], 1));
    std::string unescaped = linesOf(tiny.deviceTrace());
    std::erase(unescaped, '\\');
    writeFile(folder / "records/unescaped", unescaped);

    const AnalysisPtr analysis = analyse(bench().pair, {}, nullptr, bench().progress);
    OutputFile et(folder / "et/own");
    writeEt(plainExport(*analysis->model, Progress()), et, bench().progress);
    et.commit();
    OutputFile linked(folder / "linked/own");
    writeLinkedJson(*analysis->model, linked, bench().progress);
    linked.commit();
    const Source written(linked.target());
    writeFile(linked.target(), linesOf(parseJson(written.read(0, written.storedSize()))));

    RepairsFile file = everyRepair(*bench().pair);
    writeFile(folder / "repairs/all", linesOf(parseJson(file.text())));
    for (const Repair& repair : std::exchange(file.repairs, {})) {
        file.repairs = {repair};
        writeFile(folder / "repairs" / repair.kind(), linesOf(parseJson(file.text())));
    }
}

} // namespace tracemend::fuzz
