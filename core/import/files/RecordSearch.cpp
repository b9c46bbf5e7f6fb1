#include "core/import/files/RecordSearch.h"

#include "core/base/JsonMender.h"
#include "core/base/JsonText.h"
#include "core/base/Limits.h"
#include "core/base/Text.h"

namespace tracemend {
namespace {

/// The offset behind `"key": [`, or npos.
std::size_t findArray(std::string_view text, std::string_view quotedKey)
{
    for (std::size_t at = text.find(quotedKey); at != npos; at = text.find(quotedKey, at + 1)) {
        const std::size_t colon = skipSpace(text, at + quotedKey.size());
        const std::size_t bracket = skipSpace(text, colon + 1);
        if (bracket < text.size() && text[colon] == ':' && text[bracket] == '[')
            return bracket + 1;
    }
    return npos;
}

bool hasKeysOfRecord(std::string_view text, RecordKind kind)
{
    // A second header is an object too; the search must not run on through its records.
    bool isHeader = false;
    bool hasId = false;
    bool hasParent = false;
    const bool found = anyKey(text, [&](std::string_view key) {
        isHeader = key == "nodes" || key == "traceEvents";
        hasId = hasId || key == "id";
        hasParent = hasParent || key == "ctrl_deps" || key == "parent";
        return isHeader || (kind == RecordKind::HostNode ? hasId && hasParent : key == "ph");
    });
    return found && !isHeader;
}

} // namespace

bool startsRecord(std::string_view text, RecordKind kind)
{
    if (!text.starts_with('{') || !text.substr(skipSpace(text, 1)).starts_with('"'))
        return false;
    if (!hasKeysOfRecord(text, kind))
        return false;
    // JSON in an unescaped name seems to run on into the keys behind that name.
    const std::string_view object = text.substr(0, containerLength(text));
    return object.empty() || hasKeysOfRecord(object, kind) || parseJson(object).is_null();
}

std::size_t findRecord(std::string_view text, std::size_t from, RecordKind kind)
{
    // A test looks past a bounded number of braces, which keeps the search linear on any text.
    constexpr int mostBracesInRecord = 64;
    std::size_t end = text.find('{', from);
    for (int braces = 0; braces < mostBracesInRecord && end != npos; ++braces)
        end = text.find('{', end + 1);
    for (std::size_t at = text.find('{', from); at != npos; at = text.find('{', at + 1)) {
        if (startsRecord(text.substr(at, end - at), kind))
            return at;
        if (end != npos)
            end = text.find('{', end + 1);
    }
    return npos;
}

std::size_t findLastRecord(std::string_view text, std::size_t from, RecordKind kind)
{
    for (std::size_t reach = 384, searched = text.size(); searched > from; reach *= 4) {
        const std::size_t begin = text.size() - std::min(reach, text.size() - from);
        std::size_t last = npos;
        for (std::size_t at = findRecord(text, begin, kind); at != npos; at = findRecord(text, at + 1, kind))
            last = at;
        if (last != npos)
            return last;
        searched = begin;
    }
    return npos;
}

std::optional<RecordArray> findRecordArray(const Source& source)
{
    constexpr std::size_t firstRecordReach = std::size_t{1} << 20;
    for (std::size_t size = std::size_t{64} << 10; size <= limits::recordBytes + 1; size *= 16) {
        const std::string text = source.read(0, size);
        const std::size_t start = skipSpace(text, text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
        if (start < text.size() && text[start] == '[') {
            const std::string first = source.read(start + 1, firstRecordReach);
            if (findRecord(first, 0, RecordKind::DeviceEvent) == npos)
                return std::nullopt;
            return RecordArray{RecordKind::DeviceEvent, start + 1, "["};
        }
        if (start < text.size() && text[start] != '{')
            return std::nullopt;
        const std::size_t nodes = findArray(text, "\"nodes\"");
        const std::size_t events = findArray(text, "\"traceEvents\"");
        const bool isHost =
            nodes < events && (contains(text.substr(0, nodes), "\"schema\"") ||
                               findRecord(source.read(nodes, firstRecordReach), 0, RecordKind::HostNode) != npos);
        if (const std::size_t begin = isHost ? nodes : events; begin != npos)
            return RecordArray{isHost ? RecordKind::HostNode : RecordKind::DeviceEvent, begin,
                               text.substr(start, begin - start)};
        if (text.size() < size)
            break;
    }
    return std::nullopt;
}

} // namespace tracemend
