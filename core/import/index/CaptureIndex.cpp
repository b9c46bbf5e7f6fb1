#include "core/import/index/CaptureIndex.h"

#include "core/base/Median.h"
#include "core/base/Numbers.h"
#include "core/base/Parallel.h"

#include <cstdlib>

namespace tracemend {
namespace {

std::uint64_t readWholeBelow()
{
    const char* chosen = std::getenv("TRACEMEND_READ_WHOLE_BELOW");
    return parseInteger(chosen ? chosen : "").value_or(256'000'000);
}

std::vector<Excerpt::Mark> marksOf(const FileIndex& index, const StepMark& kind)
{
    std::vector<Excerpt::Mark> marks;
    std::ranges::copy_if(index.marks, std::back_inserter(marks),
                         [&](const Excerpt::Mark& mark) { return kind.matches(mark.name); });
    std::ranges::sort(marks, {}, [](const Excerpt::Mark& mark) { return std::pair(mark.begin, mark.id); });
    return marks;
}

/// Gives the device trace's marks the ids of the host trace's. False unless both have the same, one after another.
bool pairMarks(const CaptureIndex& index, const StepMark& kind, std::vector<Excerpt::Mark>& marks)
{
    const std::vector<Excerpt::Mark> records = marksOf(index.host, kind);
    if (index.hostSource && !std::ranges::equal(marks, records, {}, &Excerpt::Mark::name, &Excerpt::Mark::name))
        return false;
    for (std::size_t at = 0; at < records.size(); ++at)
        marks[at].id = records[at].id;
    const auto clash = [](const Excerpt::Mark& one, const Excerpt::Mark& next) {
        return next.begin + microsecond < one.end || next.begin == one.begin || (one.id == next.id && one.id != noId);
    };
    return marks.front().begin > 0 && std::ranges::adjacent_find(marks, clash) == marks.end();
}

} // namespace

Index CaptureIndex::typicalIteration() const
{
    std::vector<Nanos> lengths;
    for (std::size_t at = 0; at + 1 < whole.marks.size(); ++at)
        lengths.push_back(whole.marks[at + 1].begin - whole.marks[at].begin);
    const Nanos usual = median(lengths);
    const auto nearest =
        std::ranges::min_element(lengths, {}, [usual](Nanos length) { return std::abs(length - usual); });
    return static_cast<Index>(nearest - lengths.begin()) + (whole.closes && !lengths.empty() ? 1 : 0);
}

bool isWorthIndexing(const Trace& trace)
{

    std::uint64_t bytes = 0;
    for (const TraceFile* file : trace.files())
        bytes += file->source->estimatedSize();
    return bytes >= readWholeBelow() && trace.deviceFiles.size() == 1 && trace.deviceFiles.front().mergedRank.empty();
}

std::shared_ptr<const CaptureIndex> indexCapture(const Trace& trace, const std::string& annotation, Progress& progress)
{
    if (!annotation.empty() && annotation.size() < 3)
        return nullptr; // too short to search for
    const StepMark chosen{annotation};
    const std::span<const StepMark> kinds =
        annotation.empty() ? std::span<const StepMark>(defaultStepMarks) : std::span(&chosen, 1);
    const std::size_t blockSize = std::clamp<std::size_t>(readWholeBelow() / 512, 4096, std::size_t{512} << 10);

    auto index = std::make_shared<CaptureIndex>(
        CaptureIndex{trace.hostFile ? trace.hostFile->source : nullptr, trace.deviceFiles.front().source});
    parallelFor(2, [&](std::size_t side) {
        if (side == 0 && index->hostSource)
            index->host = indexFile(*index->hostSource, RecordKind::HostNode, kinds, blockSize, progress);
        else if (side == 1)
            index->device = indexFile(*index->deviceSource, RecordKind::DeviceEvent, kinds, blockSize, progress);
    });
    const auto isThere = [&](const StepMark& kind) {
        return !marksOf(index->device, kind).empty() || !marksOf(index->host, kind).empty();
    };
    const auto kind = std::ranges::find_if(kinds, isThere);
    if (!index->host.isSound || !index->device.isSound || kind == kinds.end())
        return nullptr;
    index->whole = {annotation, std::string(kind->prefix), std::string(kind->infix), kind->closes,
                    marksOf(index->device, *kind)};
    return !index->whole.marks.empty() && pairMarks(*index, *kind, index->whole.marks) ? index : nullptr;
}

} // namespace tracemend
