#pragma once

#include "core/base/FileReport.h"
#include "core/base/Progress.h"
#include "core/import/files/RecordSearch.h"
#include "core/trace/Excerpt.h"
#include "core/trace/StepMarks.h"

#include <set>
#include <span>

namespace tracemend {

/// The least and the greatest of some numbers.
struct NumberRange {
    std::int64_t least = std::numeric_limits<std::int64_t>::max();
    std::int64_t greatest = -1;

    void add(std::int64_t number)
    {
        least = std::min(least, number);
        greatest = std::max(greatest, number);
    }
    bool overlaps(std::int64_t from, std::int64_t to) const { return least <= to && greatest >= from; }
};

/// What one pass over a trace tells without parsing it: enough to know where an iteration lies.
struct FileIndex {
    /// A run of whole records.
    struct Block {
        std::uint64_t offset = 0;
        std::size_t size = 0;
        NumberRange ids;          ///< Of host records, or the correlations of events.
        NumberRange starts;       ///< In whole microseconds.
        std::int64_t longest = 0; ///< Likewise.
        Index operators = 0;
        bool isAlwaysNeeded =
            false; ///< It has a root, the process groups, a name of a track, or a thread's first operator.
    };

    std::vector<Block> blocks;
    std::vector<Excerpt::Mark> marks; ///< The records whose names match one of the marks that were looked for.
    Fingerprint fingerprint;
    bool isSound = true; ///< False if it has a second header, or a time that this pass cannot read.
};

/// `marks` are in order of preference, and only the first kind that occurs is found in full. Throws Failure as
/// streamRecords() does.
FileIndex indexFile(const Source& source, RecordKind kind, std::span<const StepMark> marks, std::size_t blockSize,
                    Progress& progress);

} // namespace tracemend
