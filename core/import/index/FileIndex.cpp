#include "core/import/index/FileIndex.h"

#include "core/base/Json.h"
#include "core/base/JsonMender.h"
#include "core/base/Parallel.h"
#include "core/import/files/ChunkReader.h"
#include "core/import/index/TextSearch.h"
#include <atomic>

namespace tracemend {
namespace {

bool isDigitAt(std::string_view text, std::size_t at)
{
    return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

/// Most texts differ at once, so this is much quicker than starts_with(), which calls memcmp().
bool beginsWith(std::string_view text, std::string_view beginning)
{
    if (text.size() < beginning.size())
        return false;
#pragma GCC unroll 12
    for (std::size_t at = 0; at < beginning.size(); ++at) {
        if (text[at] != beginning[at])
            return false;
    }
    return true;
}

StringFinder finderOf(RecordKind kind, std::span<const StepMark> marks)
{
    std::vector<std::string_view> beginnings{"ts\"", "dur", "cat", "tid", "correlation", "thread_name", "traceEvents"};
    if (kind == RecordKind::HostNode)
        beginnings = {"id\"", "[pytorch", "## process_group", "nodes"};
    for (const StepMark& mark : marks)
        beginnings.push_back(mark.prefix);
    return StringFinder(beginnings);
}

/// Looks at the strings of one block that begin like a key or a name that matters.
class BlockScanner {
public:
    Chunk chunk;
    FileIndex::Block block;
    std::vector<Excerpt::Mark> marks;
    std::set<std::string, std::less<>> threads; ///< Those with an operator.
    bool isSound = true;

    [[gnu::flatten]] void scan(RecordKind kind, std::span<const StepMark> wanted)
    {
        m_text = chunk.text();
        block = {chunk.offset, chunk.size};
        marks.clear();
        threads.clear();
        m_lastThread = {};
        for (const std::uint32_t quote : finderOf(kind, wanted).find(m_text, m_quotes)) {
            const std::string_view text = m_text.substr(quote + 1);
            if (kind == RecordKind::HostNode ? readHostString(text) : readDeviceString(text))
                continue;
            const auto begins = [&](const StepMark& mark) { return beginsWith(text, mark.prefix); };
            if (std::ranges::any_of(wanted, begins))
                addMark(quote, kind, wanted);
        }
    }

private:
    /// What follows a key's colon, if the text begins with that key and its closing quote.
    static std::optional<std::string_view> valueOf(std::string_view text, std::string_view key)
    {
        if (!beginsWith(text, key))
            return std::nullopt;
        const std::size_t colon = skipSpace(text, key.size());
        if (colon == text.size() || text[colon] != ':')
            return std::nullopt;
        return text.substr(skipSpace(text, colon + 1));
    }

    /// The whole part of a number, which may be in quotes. 0 for a negative one.
    std::int64_t numberIn(std::string_view value)
    {
        constexpr std::size_t mostDigits = 17;
        std::size_t at = value.starts_with('"') ? 1 : 0;
        std::int64_t number = 0;
#pragma GCC unroll 17
        for (std::size_t digits = 0; digits < mostDigits; ++digits, ++at) {
            if (!isDigitAt(value, at))
                break;
            number = number * 10 + (value[at] - '0');
        }
        if (at < value.size() && value[at] == '.') {
            for (++at; isDigitAt(value, at);)
                ++at;
        }
        if (at < value.size() && (value[at] == 'e' || value[at] == 'E') && !value.substr(at + 1).starts_with('-'))
            isSound = false;
        return number;
    }

    bool readHostString(std::string_view text)
    {
        if (const auto id = valueOf(text, "id\""))
            block.ids.add(numberIn(*id));
        else if (beginsWith(text, "[pytorch|profiler|") || beginsWith(text, "## process_group"))
            block.isAlwaysNeeded = true;
        else if (valueOf(text, "nodes\""))
            isSound = false;
        else
            return false;
        return true;
    }

    bool readDeviceString(std::string_view text)
    {
        if (const auto start = valueOf(text, "ts\"")) {
            block.starts.add(numberIn(*start));
        } else if (const auto duration = valueOf(text, "dur\"")) {
            block.longest = std::max(block.longest, numberIn(*duration));
        } else if (const auto category = valueOf(text, "cat\"")) {
            m_inOperator = beginsWith(*category, "\"cpu_op\"") || beginsWith(*category, "\"user_annotation\"") ||
                           beginsWith(*category, "\"Operator\"") || beginsWith(*category, "\"User\"");
            block.operators += m_inOperator ? 1 : 0;
        } else if (const auto thread = valueOf(text, "tid\"")) {
            if (std::exchange(m_inOperator, false))
                addThread(*thread);
        } else if (const auto correlation = valueOf(text, "correlation\"")) {
            if (const std::int64_t number = numberIn(*correlation); number > 0)
                block.ids.add(number);
        } else if (beginsWith(text, "thread_name\"")) {
            block.isAlwaysNeeded = true;
        } else if (valueOf(text, "traceEvents\"")) {
            isSound = false;
        } else {
            return false;
        }
        return true;
    }

    /// `value` runs on beyond the thread's number. Most operators have the thread of the one before.
    void addThread(std::string_view value)
    {
        if (!m_lastThread.empty() && beginsWith(value, m_lastThread))
            return;
        const std::size_t end = value.find_first_of(",}");
        m_lastThread = value.substr(0, end + 1);
        threads.emplace(value.substr(0, end));
    }

    /// Parses the record around a string, and keeps it if that string is the name of an operator.
    [[gnu::noinline]] void addMark(std::size_t quote, RecordKind kind, std::span<const StepMark> wanted)
    {
        constexpr std::size_t reach = 16'384;
        std::size_t begin = m_text.rfind('{', quote);
        while (begin != npos && quote - begin < reach && !startsRecord(m_text.substr(begin), kind))
            begin = begin == 0 ? npos : m_text.rfind('{', begin - 1);
        if (begin == npos || (!marks.empty() && marks.back().event == chunk.offset + begin))
            return;
        const std::string_view text = m_text.substr(begin, containerLength(m_text.substr(begin)));
        const Json record = parseMended(text);
        Excerpt::Mark mark{textOf(member(record, "name")), noTime, noTime, chunk.offset + begin};
        if (std::ranges::none_of(wanted, [&](const StepMark& each) { return each.matches(mark.name); }))
            return;

        const Json& category = member(record, "cat");
        if (kind == RecordKind::HostNode) {
            mark.id = static_cast<std::uint64_t>(integerOf(member(record, "id")).value_or(-1));
        } else if (category == "user_annotation" || category == "cpu_op" || category == "User" ||
                   category == "Operator") {
            mark.begin = timeIn(text, "ts\"");
            mark.end = mark.begin + std::max<Nanos>(timeIn(text, "dur\""), 0);
        } else {
            return;
        }
        marks.push_back(std::move(mark));
    }

    /// From the text, since a double would lose the nanoseconds.
    static Nanos timeIn(std::string_view record, std::string_view key)
    {
        for (std::size_t quote = record.find('"'); quote != npos; quote = record.find('"', quote + 1)) {
            if (auto value = valueOf(record.substr(quote + 1), key)) {
                value->remove_prefix(value->starts_with('"') ? 1 : 0);
                return parseMicros(value->substr(0, value->find_first_of(",}\" \t\r\n"))).value_or(noTime);
            }
        }
        return noTime;
    }

    std::string_view m_text;
    std::vector<std::uint32_t> m_quotes;
    std::string_view m_lastThread;
    bool m_inOperator = false;
};

} // namespace

FileIndex indexFile(const Source& source, RecordKind kind, std::span<const StepMark> marks, std::size_t blockSize,
                    Progress& progress)
{
    const std::optional<RecordArray> array = findRecordArray(source);
    if (!array || array->kind != kind)
        throw Failure(fmt::format("{} has no list of records", source.name()));
    ChunkReader reader(source, *array, blockSize, progress);
    FileIndex index;
    std::set<std::string, std::less<>> threads;
    // Once a kind of mark is found, those that are less preferred no longer matter.
    std::atomic<std::size_t> kindsWanted = marks.size();
    runInOrder<BlockScanner>(
        [&](BlockScanner& scanner) { return reader.next(scanner.chunk); },
        [&](BlockScanner& scanner) { scanner.scan(kind, marks.first(kindsWanted)); },
        [&](BlockScanner& scanner) {
            const std::size_t known = threads.size();
            threads.merge(scanner.threads);
            scanner.block.isAlwaysNeeded = scanner.block.isAlwaysNeeded || threads.size() > known;
            index.blocks.push_back(scanner.block);
            index.marks.insert(index.marks.end(), scanner.marks.begin(), scanner.marks.end());
            index.isSound = index.isSound && scanner.isSound;
            for (const Excerpt::Mark& found : scanner.marks) {
                const auto isItsKind = [&](const StepMark& mark) { return mark.matches(found.name); };
                const auto place = static_cast<std::size_t>(std::ranges::find_if(marks, isItsKind) - marks.begin());
                kindsWanted = std::min(kindsWanted.load(), place + 1);
            }
        });
    index.fingerprint = reader.fingerprint();
    index.blocks.front().isAlwaysNeeded = true;
    index.blocks.back().isAlwaysNeeded = true;
    return index;
}

} // namespace tracemend
