#include "core/import/files/RecordStream.h"

#include "core/base/JsonMender.h"
#include "core/base/Limits.h"
#include "core/base/Parallel.h"
#include "core/base/Text.h"
#include "core/import/files/ChunkReader.h"
#include "core/import/files/Header.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// Parses one chunk: as a whole while it is sound, and record by record around damage.
class ChunkParser {
public:
    Chunk chunk;
    std::unique_ptr<RecordParser> records;
    FileReport found;
    std::optional<std::string> trailer; ///< From the array's closing bracket on, in the last chunk.

    void parse(const Source& source, RecordKind kind)
    {
        m_source = &source;
        m_kind = kind;
        m_at = 0;
        m_commaDue = false;
        found = {};
        trailer.reset();
        if (!chunk.last)
            parseSoundRecords();
        while (m_at < chunk.size)
            parseCarefully();
        if (chunk.last && !trailer && found.truncation.empty())
            found.truncation = "it ends before its list of records does";
    }

private:
    void keep(std::size_t begin, std::size_t size, bool mended)
    {
        if (size > limits::recordBytes)
            refuseLongRecord(*m_source, chunk.offset + begin);
        records->keep(RecordRef(chunk.offset + begin, size), mended);
        ++found.records;
        m_at = begin + size;
        m_commaDue = true;
    }

    void note(std::size_t at, std::string what, bool lost = false)
    {
        found.add({chunk.offset + at, std::move(what), lost});
    }

    /// Dresses the chunk as an array, and reads it until the first fault.
    void parseSoundRecords()
    {
        const std::string_view text = trimEnd(chunk.text());
        if (!text.ends_with(','))
            return;
        char* const open = chunk.data() - 1;
        char* const close = chunk.data() + text.size() - 1;
        *open = '[';
        *close = ']';
        try {
            simdjson::ondemand::document document = m_json.iterate(open, text.size() + 1, chunk.storage.size());
            for (fields::Value record : document.get_array()) {
                const char* const begin = record.raw_json_token().data();
                records->parse(record.get_object());
                const char* const end = document.current_location();
                keep(static_cast<std::size_t>(begin - chunk.data()), trimEnd({begin, end}).size(), false);
            }
        } catch (const simdjson::simdjson_error&) {
            // parseCarefully() goes on from the last sound record.
        }
        *close = ',';
    }

    bool parseOne(const char* json, std::size_t size)
    {
        try {
            simdjson::ondemand::document document = m_json.iterate(json, size, size + simdjson::SIMDJSON_PADDING);
            records->parse(document.get_object());
            return document.current_location().error() == simdjson::OUT_OF_BOUNDS;
        } catch (const simdjson::simdjson_error&) {
            return false;
        }
    }

    /// A record cut inside a list can read as sound: the file's own closing brackets complete it.
    bool takesRestOfFile(std::string_view rest, std::size_t length) const
    {
        return chunk.last && skipSpace(rest, length) == rest.size() &&
               (findTrailer(rest) != npos || findRecord(rest, 1, m_kind) != npos);
    }

    /// Reads the separator and the one record, sound or not, that come next.
    void parseCarefully()
    {
        const std::string_view text = chunk.text();
        const std::size_t separator = m_at;
        int commas = 0;
        for (m_at = skipSpace(text, m_at); m_at < text.size() && text[m_at] == ','; m_at = skipSpace(text, m_at + 1))
            ++commas;
        const std::string_view rest = text.substr(m_at);
        const bool recordFollows = rest.empty() ? !chunk.last : rest[0] == '{';
        const int commasDue = m_commaDue && !rest.starts_with(']') ? 1 : 0;
        if (commas > commasDue)
            note(separator, "a surplus comma");
        else if (commas < commasDue && recordFollows && (rest.empty() || startsRecord(rest, m_kind)))
            note(separator, "an absent comma");
        m_commaDue = false;
        if (rest.empty())
            return;

        const std::size_t length = rest[0] == '{' ? containerLength(rest) : 0;
        if (length != 0 && !takesRestOfFile(rest, length) && parseOne(rest.data(), length)) {
            keep(m_at, length, false);
        } else {
            const std::size_t next = findRecord(rest, 1, m_kind);
            recover(rest.substr(0, next), next == npos && chunk.last);
        }
        if (m_at == chunk.size && m_commaDue && !chunk.last)
            note(m_at, "an absent comma");
    }

    /// Deals with text that is no sound record, up to the next record or to the end of the file.
    void recover(std::string_view text, bool endsFile)
    {
        const std::size_t begin = m_at;
        m_at += text.size();
        if (text[0] == ']') {
            if (endsFile)
                trailer = text;
            else
                note(begin, "the end of the list, in mid-file");
            return;
        }
        if (trimEnd(text).ends_with('[') && (contains(text, "\"nodes\"") || contains(text, "\"traceEvents\""))) {
            ++found.repeatedHeaders;
            const bool alone = anyKey(text, [](std::string_view key) { return key.starts_with("schema"); });
            note(begin, alone ? "a second header" : "a record cut by a second header", !alone);
            return;
        }
        Mended mended = text[0] == '{' ? mendJson(text) : Mended();
        const std::size_t end = endsFile ? findTrailer(text) : npos;
        if (mended.complete && mended.consumed > end)
            mended = mendJson(text.substr(0, end));
        if (mended.tooDeep)
            throw Failure(fmt::format("{}: the record at byte {} is nested over {} deep, which is the limit",
                                      m_source->name(), chunk.offset + begin, limits::nesting));
        const std::size_t size = mended.json.size();
        mended.json.resize(size + simdjson::SIMDJSON_PADDING);
        if (mended.complete && parseOne(mended.json.data(), size)) {
            keep(begin, mended.consumed, true);
            note(begin, mended.faults);
        } else if (endsFile && end == npos) {
            found.truncation = fmt::format("it ends inside the record at byte {}", chunk.offset + begin);
        } else {
            m_at = std::min(m_at, end == npos ? m_at : begin + end);
            note(begin, mended.complete ? "a record without the fields of one" : "a record that is cut or garbled",
                 true);
        }
    }

    /// The closing bracket of the array, where it follows a damaged record.
    static std::size_t findTrailer(std::string_view text)
    {
        for (const std::string_view key : {"\"finish_ts\"", "\"start_ts\"", "\"traceName\""}) {
            if (const std::size_t at = text.rfind(key); at != npos)
                return text.rfind(']', at);
        }
        return npos;
    }

    simdjson::ondemand::parser m_json;
    const Source* m_source = nullptr;
    RecordKind m_kind = RecordKind::HostNode;
    std::size_t m_at = 0;
    bool m_commaDue = false;
};

void readBlock(const Source& source, const FilePart& part, std::size_t number, Chunk& chunk)
{
    const auto [offset, size] = part.blocks[number];
    chunk.resize(size);
    chunk.offset = offset;
    chunk.size = source.read(offset, chunk.data(), size);
    chunk.last = number + 1 == part.blocks.size();
}

void readHeader(const RecordArray& array, const std::optional<std::string>& trailer, FileReport& report)
{
    if (array.before == "[") {
        if (report.truncation.starts_with("it ends before"))
            report.truncation.clear(); // the format lets a bare array go without its closing bracket
        return;
    }
    const std::string text = array.before + trailer.value_or("]}");
    const std::size_t length = containerLength(text);
    if (length == 0 || skipSpace(text, length) != text.size() || parseJson(text).is_null()) {
        const Mended mended = mendJson(text);
        if (!mended.complete && mended.consumed >= array.before.size() && !trimEnd(text).ends_with('}'))
            report.truncation = "it ends inside its closing fields";
        else
            report.add(
                {0, "in the fields around the records: " + (mended.faults.empty() ? "stray text" : mended.faults)});
    }
    if (Json header = parseHeader(text); header.is_object())
        report.setHeader(std::move(header));
}

} // namespace

FileReport streamRecords(const Source& source, RecordKind kind, const ParserFactory& makeParser, Progress& progress,
                         const FilePart* part, std::size_t chunkSize)
{
    const std::optional<RecordArray> array = findRecordArray(source);
    if (!array || array->kind != kind)
        throw Failure(fmt::format("{} has no list of records", source.name()));

    ChunkReader reader(source, *array, chunkSize, progress);
    std::size_t blocksRead = 0;
    const auto take = [&](ChunkParser& worker) {
        if (!part)
            return reader.next(worker.chunk);
        if (blocksRead == part->blocks.size())
            return false;
        progress.check();
        readBlock(source, *part, blocksRead++, worker.chunk);
        return true;
    };
    FileReport report;
    std::optional<std::string> trailer;
    runInOrder<ChunkParser>(
        take,
        [&](ChunkParser& worker) {
            if (!worker.records)
                worker.records = makeParser();
            worker.parse(source, kind);
        },
        [&](ChunkParser& worker) {
            worker.records->commit();
            report.records += worker.found.records;
            report.repeatedHeaders += worker.found.repeatedHeaders;
            report.damageCount += worker.found.damageCount - worker.found.damage.size();
            for (Damage& damage : worker.found.damage)
                report.add(std::move(damage));
            report.truncation = worker.found.truncation;
            trailer = std::move(worker.trailer);
        });
    source.checkUnchanged();
    report.fingerprint = part ? part->fingerprint : reader.fingerprint();
    readHeader(*array, trailer, report);
    if (const std::string fault = source.compressionFault(); !fault.empty()) {
        if (report.truncation.empty() && !contains(fault, "cut short"))
            report.add({report.fingerprint.bytes, fault});
        else
            report.truncation = fault;
    }
    return report;
}

} // namespace tracemend
