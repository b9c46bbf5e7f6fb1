#pragma once

#include "core/base/Source.h"

#include <optional>
#include <string_view>

/// Finding records in JSON text without parsing what lies before them, whatever the whitespace and key order.
namespace tracemend {

enum class RecordKind : std::uint8_t { HostNode, DeviceEvent };

/// Whether `text` begins with a record, sound or damaged, rather than with an object inside one.
bool startsRecord(std::string_view text, RecordKind kind);
/// The first record that starts at or after `from`, or npos.
std::size_t findRecord(std::string_view text, std::size_t from, RecordKind kind);
/// The last record that starts at or after `from`, or npos.
std::size_t findLastRecord(std::string_view text, std::size_t from, RecordKind kind);

struct RecordArray {
    RecordKind kind = RecordKind::HostNode;
    std::size_t begin = 0; ///< Just behind the array's opening bracket.
    std::string before;    ///< The text up to there, less a byte order mark.
};

/// Finds the top-level `nodes` or `traceEvents`, or a bare array of events.
std::optional<RecordArray> findRecordArray(const Source& source);

} // namespace tracemend
