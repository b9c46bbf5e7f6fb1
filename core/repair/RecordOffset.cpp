#include "core/repair/RecordOffset.h"

#include "core/base/Json.h"
#include "core/base/JsonMender.h"
#include "core/base/Numbers.h"

#include <fmt/format.h>

#include <array>

namespace tracemend {
namespace {

constexpr std::array<std::string_view, 4> spaceNames = {"host", "device", "placeholder", "root"};

std::array<OpIndex, 5> partBounds(const Trace& trace)
{
    return {OpIndex(), trace.madeBegin, trace.eventOnlyBegin, trace.deviceBegin, trace.ops.size()};
}

bool isMade(const Trace& trace, OpIndex op)
{
    return op >= trace.madeBegin && op < trace.eventOnlyBegin;
}

/// The first op of a part of the table whose offset is not below this one.
OpIndex lowerBound(const Trace& trace, std::size_t part, std::uint64_t offset)
{
    const auto bounds = partBounds(trace);
    OpIndex low = bounds[part];
    for (OpIndex high = bounds[part + 1]; low < high;) {
        const OpIndex middle = low + (high - low) / 2;
        if (offsetOf(trace, middle).offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/// The part of the table that a record would be in if it had been read.
std::size_t partOf(const Trace& trace, RecordOffset offset)
{
    if (offset.space == RecordOffset::Space::Host)
        return 0;
    constexpr std::size_t longerThanMost = 65'536;
    const Json event = parseJson(mendJson(trace.deviceFiles.front().source->read(offset.offset, longerThanMost)).json);
    const std::string category = textOf(member(event, "cat"));
    const bool isOperator =
        category == "cpu_op" || category == "user_annotation" || category == "Operator" || category == "User";
    return !isOperator ? 3 : trace.hostFile ? 2 : 0;
}

/// Adds those ops of a range that were read.
void addReadOps(const Trace& trace, const OffsetRange& range, std::vector<OpIndex>& ops)
{
    if (range.lastOffset == range.first.offset) {
        if (const OpIndex op = findOp(trace, range.first); op != none)
            ops.push_back(op);
        return;
    }
    const std::size_t part = partOf(trace, range.first);
    const OpIndex end = lowerBound(trace, part, range.lastOffset + 1);
    for (OpIndex op = lowerBound(trace, part, range.first.offset); op < end; ++op)
        ops.push_back(op);
}

} // namespace

RecordOffset offsetOf(const Trace& trace, OpIndex op)
{
    const Op& read = trace.ops[op];
    if (isMade(trace, op) && !read.event)
        return {read.isRoot() ? RecordOffset::Space::Root : RecordOffset::Space::Placeholder, read.id};
    return read.record ? RecordOffset{RecordOffset::Space::Host, read.record.offset()}
                       : RecordOffset{RecordOffset::Space::Device, read.event.offset()};
}

std::vector<OffsetRange> offsetRangesOf(const Trace& trace, std::vector<OpIndex> ops)
{
    std::ranges::sort(ops);
    ops.erase(std::unique(ops.begin(), ops.end()), ops.end());
    const auto bounds = partBounds(trace);
    std::vector<OffsetRange> ranges;
    for (std::size_t at = 0; at < ops.size(); ++at) {
        const RecordOffset offset = offsetOf(trace, ops[at]);
        // In a part of a capture, ops that were not read may lie between two neighbours.
        if (at > 0 && !trace.excerpt && ops[at] == ops[at - 1] + 1 && !isMade(trace, ops[at]) &&
            std::ranges::count(bounds, ops[at]) == 0)
            ranges.back().lastOffset = offset.offset;
        else
            ranges.push_back({offset, offset.offset});
    }
    return ranges;
}

OpIndex findOp(const Trace& trace, RecordOffset offset)
{
    const auto bounds = partBounds(trace);
    for (const std::size_t part : {0U, 2U, 3U}) {
        const OpIndex low = lowerBound(trace, part, offset.offset);
        if (low < bounds[part + 1] && offsetOf(trace, low) == offset)
            return low;
    }
    // These are few, and in no order.
    for (OpIndex op = trace.madeBegin; op < trace.eventOnlyBegin; ++op) {
        if (offsetOf(trace, op) == offset)
            return op;
    }
    return none;
}

std::optional<std::vector<OpIndex>> findOps(const Trace& trace, std::span<const OffsetRange> ranges)
{
    std::vector<OpIndex> ops;
    for (const OffsetRange& range : ranges) {
        if (trace.excerpt) {
            addReadOps(trace, range, ops);
            continue;
        }
        const OpIndex first = findOp(trace, range.first);
        const OpIndex last =
            range.lastOffset == range.first.offset ? first : findOp(trace, {range.first.space, range.lastOffset});
        if (first == none || last == none || last < first || ops.size() > trace.ops.size())
            return std::nullopt;
        for (OpIndex op = first; op <= last; ++op)
            ops.push_back(op);
    }
    return ops;
}

std::string offsetText(const OffsetRange& range)
{
    std::string text =
        fmt::format("{}@{}", spaceNames[static_cast<std::size_t>(range.first.space)], range.first.offset);
    return range.lastOffset == range.first.offset ? text : fmt::format("{}..{}", text, range.lastOffset);
}

std::optional<OffsetRange> parseOffsetRange(std::string_view text)
{
    const std::size_t at = text.find('@');
    const auto* space = std::ranges::find(spaceNames, text.substr(0, at));
    if (at == std::string_view::npos || space == spaceNames.end())
        return std::nullopt;
    text.remove_prefix(at + 1);
    const std::size_t dots = text.find("..");
    const auto first = parseInteger(text.substr(0, dots));
    const auto last = dots == std::string_view::npos ? first : parseInteger(text.substr(dots + 2));
    if (!first || !last)
        return std::nullopt;
    return OffsetRange{{static_cast<RecordOffset::Space>(space - spaceNames.begin()), *first}, *last};
}

} // namespace tracemend
