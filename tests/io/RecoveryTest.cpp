#include "tests/Suites.h"
#include "tests/io/Files.h"

#include "core/base/Parallel.h"
#include "core/import/files/RecordStream.h"
#include "core/import/read/DeviceReader.h"
#include "core/import/read/HostReader.h"
#include "core/import/read/LoadTrace.h"

#include <QTest>

#include <random>

using namespace tracemend;
using namespace tracemend::test;

namespace {

using Places = std::vector<RecordRef>;

/// Accepts any object that has a record's marks, and notes where it lies.
class PlaceCollector final : public RecordParser {
public:
    explicit PlaceCollector(Places& out) : m_out(out) {}

    void parse(fields::Object record) override
    {
        bool marked = false;
        fields::forEach(record, [&](fields::Key key, fields::Value& value) {
            marked = marked || fields::is(key, "ph") || fields::is(key, "id");
            fields::check(value);
        });
        if (!marked)
            fields::reject();
    }
    void keep(RecordRef place, bool /*mended*/) override { m_kept.push_back(place); }
    void commit() override { std::ranges::copy(std::exchange(m_kept, {}), std::back_inserter(m_out)); }

private:
    Places& m_out;
    Places m_kept;
};

struct Found {
    Places places;
    FileReport report;
};

Found split(const Path& path, bool host, std::size_t chunkSize)
{
    Found found;
    Progress progress;
    found.report = streamRecords(
        Source(path), host ? RecordKind::HostNode : RecordKind::DeviceEvent,
        [&] { return std::make_unique<PlaceCollector>(found.places); }, progress, nullptr, chunkSize);
    return found;
}

/// Through the real readers. The device trace must hold operators, calls and kernels only.
Found readRecords(const Path& path, bool host)
{
    std::vector<TraceFile> files{{std::make_shared<Source>(path), {}}};
    Names names;
    Progress progress;
    Places places;
    if (host) {
        const HostRecords records = readHostRecords(files[0], false, names, progress);
        for (OpIndex row{0}; row < records.ops.size(); ++row)
            places.push_back(records.ops[row].record);
    } else {
        const DeviceEvents events = readDeviceEvents(files, names, progress);
        for (const Column<Event>* table : {&events.operators, &events.calls, &events.deviceOps}) {
            for (Index row = 0; row < table->size(); ++row)
                places.push_back((*table)[row].place);
        }
        std::ranges::sort(places, {}, &RecordRef::offset);
    }
    return {places, files[0].report};
}

Json sliceEvents(const SyntheticRun& run)
{
    Json trace = run.deviceTrace();
    std::erase_if(trace["traceEvents"].get_ref<Json::array_t&>(),
                  [](const Json& event) { return event["ph"] != "X" || event["cat"] == "cuda_sync"; });
    return trace;
}

std::string damage(std::string record, std::mt19937& random)
{
    constexpr std::string_view strays[] = {"\"", "\\", "\n", "\xFF", "{",     "}", "[",
                                           "]",  ",",  ":",  "nan",  "\": [", "},"};
    const std::size_t at = 1 + random() % (record.size() - 1);
    const std::size_t length = std::min<std::size_t>(1 + random() % 40, record.size() - at);
    const std::string_view stray = strays[random() % std::size(strays)];
    switch (random() % 7) {
    case 6:
        return record.replace(std::min(record.find_first_of("{}[]", at), record.size() - 1), 1, stray);
    case 0:
        return record.substr(0, at);
    case 1:
        return record.substr(at);
    case 2:
        return record.erase(at, length);
    case 3:
        return record.replace(at, length, length, '\0');
    case 4:
        return record.replace(at, 1, stray);
    default:
        return record.insert(at, stray);
    }
}

/// Puts `text` in place of a record and of `more` bytes behind it; the other records are the result's.
TraceText withRecordReplaced(TraceText trace, std::size_t index, const std::string& text, std::size_t more)
{
    const RecordRef old = trace.records[index];
    trace.bytes.replace(old.offset(), old.size() + more, text);
    trace.records.erase(trace.records.begin() + static_cast<std::ptrdiff_t>(index));
    for (RecordRef& place : std::span(trace.records).subspan(index))
        place = RecordRef(place.offset() + text.size() - old.size() - more, place.size());
    return trace;
}

/// Empty if all the whole records were found, and at most one more.
std::string faultOf(const Found& found, const TraceText& trace)
{
    const auto order = [](RecordRef place) { return std::pair(place.offset(), place.size()); };
    if (!std::ranges::includes(found.places, trace.records, {}, order, order))
        return "a whole record was lost";
    if (found.places.size() > trace.records.size() + 1)
        return "a record was made up";
    if (found.report.records == trace.records.size() && found.report.damageCount == 0 &&
        found.report.truncation.empty())
        return "a record was lost in silence";
    return found.report.truncation.empty() ? "" : "a whole file was called truncated";
}

} // namespace

/// Seeded properties: whatever happens to one record or to the end of a file, every other whole record is kept.
class RecoveryTest : public QObject {
    Q_OBJECT

    static void addLayouts()
    {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<int>("indent");
        for (const char* kind : {"host", "flat host", "device"}) {
            QTest::addRow("%s, minified", kind) << kind << -1;
            QTest::addRow("%s, a key a line", kind) << kind << 1;
        }
    }

    static TraceText textOfRow(int steps)
    {
        QFETCH(const QString, kind);
        QFETCH(const int, indent);
        const SyntheticRun run = trainingRun(steps);
        return layOut(kind == "device" ? sliceEvents(run)
                      : kind == "host" ? run.hostTrace()
                                       : flattened(run.hostTrace()),
                      indent);
    }

    static bool rowIsHost()
    {
        QFETCH(const QString, kind);
        return kind != "device";
    }

    /// `read` gets the file and a random number.
    void damageOneRecordAtATime(const TraceText& sound, int rounds,
                                const std::function<Found(const Path&, std::size_t)>& read) const
    {
        std::mt19937 random(2);
        QStringList faults;
        for (int round = 0; round < rounds; ++round) {
            const std::size_t index = random() % sound.records.size();
            const RecordRef place = sound.records[index];
            const std::string text = damage(sound.bytes.substr(place.offset(), place.size()), random);
            const std::size_t comma = index + 1 < sound.records.size() ? random() % 2 : 0;
            const TraceText trace = withRecordReplaced(sound, index, text, comma);
            if (const std::string fault = faultOf(read(m_folder.put("trace", trace.bytes), random()), trace);
                !fault.empty())
                faults << QString("round %1, record %2: %3: %4")
                              .arg(round)
                              .arg(index)
                              .arg(fault.c_str(), QString::fromStdString(printable(text)));
        }
        QVERIFY2(faults.empty(), qPrintable(QString::number(faults.size()) + " faults\n" + faults.join('\n')));
    }

    Folder m_folder;

private slots:
    void init() { setThreadCount(1); } // starting threads would take most of the time

    void soundFileSplitsAlikeAtAnyChunkSize_data() { addLayouts(); }
    void soundFileSplitsAlikeAtAnyChunkSize()
    {
        const TraceText trace = textOfRow(1);
        const Path path = m_folder.put("trace", trace.bytes);
        setThreadCount(3);
        for (std::size_t chunkSize = 1; chunkSize < 3000; chunkSize += 149) {
            const Found found = split(path, rowIsHost(), chunkSize);
            QVERIFY(found.places == trace.records);
            QCOMPARE(found.report.damageCount, 0U);
            QCOMPARE(found.report.truncation, "");
            QCOMPARE(found.report.fingerprint.bytes, trace.bytes.size());
        }
    }

    void cutFileKeepsItsWholeRecordsAtAnyChunkSize_data() { addLayouts(); }
    void cutFileKeepsItsWholeRecordsAtAnyChunkSize()
    {
        const TraceText trace = textOfRow(1);
        std::mt19937 random(1);
        for (int round = 0; round < 200; ++round) {
            const std::size_t first = trace.records[0].offset();
            const std::size_t cut = first + random() % (trace.bytes.size() - first);
            Places whole = trace.records;
            std::erase_if(whole, [cut](RecordRef place) { return place.offset() + place.size() > cut; });
            const Path path = m_folder.put("trace", trace.bytes.substr(0, cut));
            const Found found = split(path, rowIsHost(), 64 + random() % 2000);
            const std::string where = trace.bytes.substr(cut - 30, 30);
            QVERIFY2(found.places == whole, where.c_str());
            QVERIFY2(!found.report.truncation.empty() && found.report.damageCount == 0, where.c_str());
        }
    }

    void pairCutAtAThousandOffsetsKeepsItsWholeRecords()
    {
        const SyntheticRun run = trainingRun(3);
        const TraceText traces[] = {layOut(run.hostTrace(), 1), layOut(run.deviceTrace(), 1)};
        std::mt19937 random(3);
        for (int round = 0; round < 1000; ++round) {
            const TraceText& trace = traces[round % 2];
            const std::size_t cut = random() % trace.bytes.size();
            const auto whole = static_cast<std::uint64_t>(std::ranges::count_if(
                trace.records, [cut](RecordRef place) { return place.offset() + place.size() <= cut; }));
            const Path cutFile = m_folder.put("cut", trace.bytes.substr(0, cut));
            const Path other = m_folder.put("other", traces[1 - round % 2].bytes);
            if (cut < trace.records[0].offset() - 1) {
                QVERIFY_THROWS_EXCEPTION(Failure, openTrace({cutFile, other}));
                continue;
            }
            const AnalysisPtr analysis = openTrace({cutFile, other});
            QCOMPARE(problemOf(*analysis, ProblemKind::TruncatedFile).count, whole);
            if (round % 2 == 0)
                QCOMPARE(analysis->model->trace->madeBegin, whole);
        }
    }

    void damagedRecordCostsNoOther_data() { addLayouts(); }
    void damagedRecordCostsNoOther()
    {
        damageOneRecordAtATime(textOfRow(1), 1000,
                               [](const Path& path, std::size_t) { return readRecords(path, rowIsHost()); });
    }

    void damagedRecordCostsNoOtherAtAChunkBorder_data() { addLayouts(); }
    void damagedRecordCostsNoOtherAtAChunkBorder()
    {
        damageOneRecordAtATime(textOfRow(1), 1000, [](const Path& path, std::size_t random) {
            return split(path, rowIsHost(), 64 + random % 2000);
        });
    }

    void damagedRecordCostsNoOtherOnTheFastPath_data() { addLayouts(); }
    void damagedRecordCostsNoOtherOnTheFastPath()
    {
        const TraceText trace = textOfRow(static_cast<int>(3 * defaultChunkSize / textOfRow(2).bytes.size()));
        QVERIFY(trace.bytes.size() > defaultChunkSize);
        damageOneRecordAtATime(trace, 50, [](const Path& path, std::size_t) { return readRecords(path, rowIsHost()); });
    }

    void pairWithAnyOneRecordDamagedStillLinksTheRest()
    {
        const SyntheticRun run = trainingRun(3);
        const TraceText traces[] = {layOut(run.hostTrace(), -1), layOut(run.deviceTrace(), -1)};
        const auto operators = std::ranges::count_if(run.deviceTrace()["traceEvents"], [](const Json& event) {
            return member(member(event, "args"), "Record function id").is_number();
        });
        std::mt19937 random(4);
        for (const int side : {0, 1}) {
            const Path other = m_folder.put("other", traces[1 - side].bytes);
            for (std::size_t index = 0; index < traces[side].records.size(); ++index) {
                const RecordRef place = traces[side].records[index];
                const std::string text = damage(traces[side].bytes.substr(place.offset(), place.size()), random);
                const Path path = m_folder.put("damaged", withRecordReplaced(traces[side], index, text, 0).bytes);
                QVERIFY2(openTrace({path, other})->summary->linkedHostOps + 1 >= operators, printable(text).c_str());
            }
        }
    }
};

TRACEMEND_SUITE(RecoveryTest)
#include "RecoveryTest.moc"
