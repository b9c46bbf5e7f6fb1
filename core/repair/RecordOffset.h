#pragma once

#include "core/trace/Trace.h"

#include <span>

namespace tracemend {

/// Names an op so that it is found again in a later load: by the byte offset of its record, since ids repeat.
struct RecordOffset {
    enum class Space : std::uint8_t {
        Host,        ///< The host trace, the linked trace or the ET.
        Device,      ///< The device traces, counted as one file.
        Placeholder, ///< No record; the offset is its id.
        Root,        ///< Likewise.
    };
    Space space = Space::Host;
    std::uint64_t offset = 0;

    bool operator==(const RecordOffset&) const = default;
};

/// The ops of one kind, from one place to another in the file.
struct OffsetRange {
    RecordOffset first;
    std::uint64_t lastOffset = 0;

    bool operator==(const OffsetRange&) const = default;
};

RecordOffset offsetOf(const Trace& trace, OpIndex op);
/// Neighbours in the file share a range, so a repair of a million ops stays small.
std::vector<OffsetRange> offsetRangesOf(const Trace& trace, std::vector<OpIndex> ops);

/// `none` if no op is there.
OpIndex findOp(const Trace& trace, RecordOffset offset);
/// Nothing if any of them is not there. Of a capture that was read in part, it gives those that were read.
std::optional<std::vector<OpIndex>> findOps(const Trace& trace, std::span<const OffsetRange> ranges);

/// "host@1234", "device@100..900"
std::string offsetText(const OffsetRange& range);
std::optional<OffsetRange> parseOffsetRange(std::string_view text);

} // namespace tracemend
