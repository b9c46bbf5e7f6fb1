#pragma once

#include "core/trace/Trace.h"

#include <array>
#include <span>

namespace tracemend {

/// The fields of a host record that go into an export, as JSON text. For an op with only an event, those of its
/// arguments that say the same.
struct RecordFields {
    static constexpr std::array<std::string_view, 6> numberNames = {"rf_id", "fw_parent", "seq_id",
                                                                    "scope", "tid",       "fw_tid"};
    static constexpr std::array<std::string_view, 3> partNames = {"values", "shapes", "types"};
    static constexpr std::size_t scope = 3;
    static constexpr std::size_t thread = 4;

    std::array<std::string_view, 3> inputs = {"[]", "[]", "[]"};
    std::array<std::string_view, 3> outputs = {"[]", "[]", "[]"};
    std::array<std::int64_t, 6> numbers = {0, 0, -1, 0, 0, 0};
    std::string_view schema; ///< Without its quotes, with its escapes.
    std::string_view category;
    std::array<std::string_view, 2> strides;       ///< Of inputs and outputs, where the schema has them.
    std::vector<std::string_view> otherAttributes; ///< Each a name, a type and a value; only if asked for.
};

/// Reads the records of many ops with few reads, and decodes them one at a time. One for each thread.
class RecordBatch {
public:
    RecordBatch();
    ~RecordBatch();
    RecordBatch(const RecordBatch&) = delete;
    RecordBatch& operator=(const RecordBatch&) = delete;

    /// Loads each op's host record, or its event if it has no record.
    void load(const Trace& trace, const OpRows& ops, std::span<const OpIndex> wanted);

    /// `slot` is a position in what was loaded.
    std::string_view text(std::size_t slot) const { return {m_bytes.data() + m_slots[slot].at, m_slots[slot].size}; }
    /// Valid until the next call.
    const RecordFields& fields(std::size_t slot, bool withOtherAttributes = false);

private:
    struct Slot {
        const Op* op = nullptr;
        std::size_t at = 0;
        std::size_t size = 0;
    };
    struct Parser;

    const Trace* m_trace = nullptr;
    std::vector<Slot> m_slots;
    std::vector<char> m_bytes;
    std::unique_ptr<Parser> m_parser;
    RecordFields m_fields;
};

} // namespace tracemend
