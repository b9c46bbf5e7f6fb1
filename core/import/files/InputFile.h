#pragma once

#include "core/base/Source.h"

#include <optional>
#include <set>

namespace tracemend {

enum class InputKind : std::uint8_t { Host, Device, Linked, Et, Other };

/// What a look at the start of a file tells: enough to pair it, without reading it.
struct InputFile {
    Path path;
    InputKind kind = InputKind::Other;
    std::string description; ///< "a device trace", "a zip archive"
    std::set<std::string> pids;
    std::optional<int> rank;
    std::optional<std::int64_t> firstTime; ///< Of a device trace, to put the cycles of a schedule in order.

    /// Of a device trace that merges ranks: the label of one of them. See TraceFile::holds().
    std::string mergedRank;
    std::uint64_t storedSize = 0;
    std::uint64_t estimatedSize = 0; ///< Of its content.
    bool isOwn = false;              ///< Tracemend wrote it.
    bool isEmpty = false;            ///< A small device trace with no timed event.
    bool isOtherJson = false;        ///< JSON that was never meant to be a trace, such as a report or a configuration.
};

/// Tells a file's kind by its content. Throws Failure only if it cannot be read.
InputFile identify(const Path& path);

bool fileContains(const Path& path, std::string_view text);

/// The number of a `ProfilerStep` in a device trace, if it has any. This may read the whole file.
std::optional<std::uint64_t> findStepNumber(const Path& path);

/// The label of each rank in a device trace that merges ranks. This reads the whole file.
std::set<std::string> listMergedRanks(const InputFile& file);

/// The rank in the fields that follow the events of an on-demand trace. For gzip this inflates the whole file.
std::optional<int> rankFromTrailer(const Path& path);

} // namespace tracemend
