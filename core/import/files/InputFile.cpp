#include "core/import/files/InputFile.h"

#include "core/base/JsonMender.h"
#include "core/base/JsonText.h"
#include "core/base/Limits.h"
#include "core/import/files/EtStream.h"
#include "core/import/files/Header.h"
#include "core/import/files/RecordSearch.h"

#include "chakra_et.pb.h"
#include "core/base/Numbers.h"
#include "core/import/read/TrimFile.h"

#include <functional>

namespace tracemend {
namespace {

using namespace std::string_view_literals;

std::optional<int> validRank(std::optional<std::int64_t> rank)
{
    return rank && *rank >= 0 && *rank < limits::ranks ? std::optional(static_cast<int>(*rank)) : std::nullopt;
}

/// What a file is that people mistake for a trace, and what to do; empty if it is none of those.
std::string_view describeForeign(std::string_view head)
{
    constexpr std::pair<std::string_view, std::string_view> signatures[] = {
        {"\xFF\xFE", "UTF-16 text; save it as UTF-8"},
        {"\xFE\xFF", "UTF-16 text; save it as UTF-8"},
        {"{\0"sv, "UTF-16 text; save it as UTF-8"},
        {"\0{"sv, "UTF-16 text; save it as UTF-8"},
        {"PK\x03\x04", "a zip archive; unpack it first"},
        {"7z\xBC\xAF", "a 7z archive; unpack it first"},
        {"BZh", "compressed with bzip2; unpack it first, or use gzip"},
        {"\xFD"
         "7zXZ",
         "compressed with xz; unpack it first, or use gzip"},
        {"\x28\xB5\x2F\xFD", "compressed with zstd; unpack it first, or use gzip"},
        {"\x1F\x8B", "compressed with gzip twice; unpack it once"},
        {"NVIDIA Tegra Profiler Report", "an Nsight Systems capture; record with torch.profiler instead"},
        {"NVR\0"sv, "an Nsight Compute capture; record with torch.profiler instead"},
        {"SQLite format 3", "an SQLite database, such as an Nsight Systems export; record with torch.profiler instead"},
        {"version https://git-lfs", "a Git LFS pointer; run git lfs pull to get the trace"},
    };
    if (head.empty())
        return "empty";
    for (const auto& [magic, description] : signatures) {
        if (head.starts_with(magic))
            return description;
    }
    constexpr std::size_t tarMagic = 257;
    return head.size() > tarMagic && head.substr(tarMagic).starts_with("ustar") ? "a tar archive; unpack it first" : "";
}

/// SGLang's merger puts `[TP01] ` or `[TP01-DP00-PP00] ` before each pid. Empty for any other text.
std::string mergedRankOf(std::string_view pid)
{
    constexpr std::size_t longest = 40;
    const std::size_t end = pid.substr(0, longest).find("] ");
    return pid.starts_with("[TP") && end != npos ? std::string(pid.substr(0, end + 1)) : "";
}

/// The rank in an object that follows the records. For gzip this inflates the whole file.
std::optional<int> rankAfterRecords(const Source& source, std::string_view quotedKey)
{
    constexpr std::size_t reach = std::size_t{4} << 20;
    std::uint64_t end = source.compressed() ? 0 : source.storedSize();
    while (source.compressed() && !source.read(end, 1).empty())
        end += reach;
    const std::string tail = source.read(end - std::min<std::uint64_t>(end, 2 * reach), 2 * reach);
    const std::size_t key = tail.rfind(quotedKey);
    const std::size_t open = key == std::string::npos ? key : tail.find('{', key);
    if (open == std::string::npos)
        return std::nullopt;
    return validRank(integerOf(member(parseHeader(mendJson(std::string_view(tail).substr(open)).json), "rank")));
}

/// Calls `visit` with the few characters that follow each occurrence of a text, until it returns false.
void searchFile(const Path& path, std::string_view wanted, const std::function<bool(std::string_view)>& visit)
{
    constexpr std::size_t step = std::size_t{1} << 20;
    constexpr std::size_t overlap = 64;
    const Source source(path);
    for (std::uint64_t offset = 0;; offset += step) {
        const std::string text = source.read(offset, step + overlap);
        for (std::size_t at = text.find(wanted); at < step; at = text.find(wanted, at + 1)) {
            if (!visit(std::string_view(text).substr(at + wanted.size(), overlap - wanted.size())))
                return;
        }
        if (text.size() <= step)
            return;
    }
}

std::string_view leadingDigits(std::string_view text)
{
    return text.substr(0, text.find_first_not_of("0123456789"));
}

void describeRecords(const Source& source, const RecordArray& array, InputFile& file)
{
    constexpr std::size_t sampleSize = std::size_t{256} << 10;
    constexpr int sampleRecords = 64;
    const Json header = parseHeader(array.before + "]}");
    const std::string text = source.read(array.begin, sampleSize);
    file.isOwn = header.contains(trimHeaderKey) || header.contains("tracemend");
    if (array.kind == RecordKind::HostNode) {
        const bool byParam = contains(text, "\"dur\":") && contains(text, "\"ts\":");
        const bool linked = contains(text, "\"inclusive_dur\"") || byParam || header.contains("tracemend");
        file.kind = linked ? InputKind::Linked : InputKind::Host;
        file.description = linked ? "a linked trace" : "a host trace";
        file.rank = validRank(integerOf(member(member(header, "tracemend"), "rank")));
        // Our own nodes have a host_id. A tool that reorders the keys may have moved the rank behind them.
        if (linked && !file.rank && contains(text, "\"host_id\""))
            file.rank = rankAfterRecords(source, "\"tracemend\"");
        if (header.contains("pid"))
            file.pids.insert(textOf(header["pid"]));
        return;
    }
    file.kind = InputKind::Device;
    file.description = "a device trace";
    file.rank = validRank(integerOf(member(member(header, "distributedInfo"), "rank")));
    std::size_t at = findRecord(text, 0, array.kind);
    bool anyTimed = false;
    for (int seen = 0; seen < sampleRecords && at != std::string::npos; ++seen) {
        const std::size_t next = findRecord(text, at + 1, array.kind);
        const Json event = parseHeader(mendJson(std::string_view(text).substr(at, next - at)).json);
        const std::string category = textOf(member(event, "cat"));
        if (category == "cpu_op" || category == "user_annotation" || category == "Operator")
            file.pids.insert(textOf(member(event, "pid")));
        if (const auto time = parseMicros(textOf(member(event, "ts"))); time && *time > 0 && !file.firstTime)
            file.firstTime = time;
        anyTimed = anyTimed || (member(event, "ph") != "M" && member(event, "ph") != "i" && category != "Trace");
        if (file.mergedRank.empty())
            file.mergedRank = mergedRankOf(textOf(member(event, "pid")));
        // TraceLens gives each event its rank.
        if (const auto rank = validRank(integerOf(member(member(event, "args"), "rank")));
            rank && file.mergedRank.empty() && !file.pids.empty())
            file.mergedRank = std::to_string(*rank);
        at = next;
    }
    file.isEmpty = !anyTimed && at == npos && text.size() < sampleSize;
}

bool describeEt(const Source& source, InputFile& file)
{
    EtStream stream(source);
    ChakraProtoMsg::GlobalMetadata metadata;
    ChakraProtoMsg::Node node;
    const auto parse = [&stream](google::protobuf::MessageLite& into) {
        const auto message = stream.next();
        return message && into.ParseFromArray(message->data(), static_cast<int>(message->size())) &&
               into.ByteSizeLong() <= message->size();
    };
    try {
        if (!parse(metadata) || !parse(node) ||
            !ChakraProtoMsg::GlobalMetadata::GetReflection()->GetUnknownFields(metadata).empty() ||
            (node.name().empty() && node.type() == ChakraProtoMsg::INVALID_NODE))
            return false;
    } catch (const Failure&) {
        return false; // the first bytes of any file may read as an absurd length
    }
    file.kind = InputKind::Et;
    file.description = "a Chakra ET";
    for (const auto& attribute : metadata.attr()) {
        if (attribute.name() == "rank" && attribute.has_int64_val())
            file.rank = validRank(attribute.int64_val());
        file.isOwn = file.isOwn || attribute.name() == "base_time_ns";
    }
    return true;
}

} // namespace

InputFile identify(const Path& path)
{
    const Source source(path);
    InputFile file;
    file.path = path;
    file.storedSize = source.storedSize();
    file.estimatedSize = source.estimatedSize();
    const std::string head = source.read(0, 512);
    file.description = describeForeign(head);
    if (head.empty() && !source.compressionFault().empty())
        file.description = "unreadable: " + source.compressionFault();
    if (!file.description.empty())
        return file;
    if (const auto array = findRecordArray(source)) {
        describeRecords(source, *array, file);
    } else if (!describeEt(source, file)) {
        const std::size_t first = skipSpace(head, head.starts_with("\xEF\xBB\xBF") ? 3 : 0);
        const bool isText = std::ranges::none_of(head, [](char c) { return c >= 0 && c < '\t'; });
        const bool isJson = isText && first < head.size() && (head[first] == '{' || head[first] == '[');
        file.isOtherJson = isJson && !contains(head, "\"schema");
        file.isOwn = head.starts_with("[\"tracemend-trim\"");
        if (contains(head, "\"tracemend-repairs\""))
            file.description = "a repairs file; give it with --repairs";
        else if (isText && contains(head, "\"schema"))
            file.description = head[first] == '{' ? "the header of a trace that ends before its first record"
                                                  : "a trace behind other text; remove what precedes its first brace";
        else if (isJson)
            file.description =
                "JSON with neither the \"nodes\" of a host trace nor the \"traceEvents\" of a device trace";
        else if (!isText && head[0] == '\n')
            file.description =
                "a Perfetto protobuf capture, by its first bytes; open the JSON that torch.profiler wrote";
        else
            file.description = isText ? "text that is not JSON" : "binary data that is not a Chakra ET";
    }
    return file;
}

bool fileContains(const Path& path, std::string_view text)
{
    bool isFound = false;
    searchFile(path, text, [&](std::string_view) {
        isFound = true;
        return false;
    });
    return isFound;
}

std::optional<std::uint64_t> findStepNumber(const Path& path)
{
    std::optional<std::uint64_t> number;
    searchFile(path, "\"ProfilerStep#", [&](std::string_view rest) {
        number = parseInteger(leadingDigits(rest));
        return !number;
    });
    return number;
}

std::set<std::string> listMergedRanks(const InputFile& file)
{
    const bool isInPids = file.mergedRank.starts_with('[');
    std::set<std::string> labels;
    searchFile(file.path, isInPids ? "\"[TP" : "\"rank\"", [&](std::string_view rest) {
        const std::size_t value = std::min(rest.find_first_not_of(": \t\r\n"), rest.size());
        labels.insert(isInPids ? mergedRankOf("[TP" + std::string(rest))
                               : std::string(leadingDigits(rest.substr(value))));
        return true;
    });
    labels.erase("");
    return labels;
}

std::optional<int> rankFromTrailer(const Path& path)
{
    return rankAfterRecords(Source(path), "\"distributedInfo\"");
}

} // namespace tracemend
