#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// Where the records that a trim has written lie in its files, by their offsets in the inputs. Each list ascends.
struct WrittenRecords {
    using List = std::vector<std::pair<std::uint64_t, RecordRef>>;
    List records;
    List events;
    std::vector<Fingerprint> files;
};

/// The tables of what a model keeps, with its repairs in them, as those of the written files. It has no files itself,
/// and its graph is the model's. O(n log n).
std::unique_ptr<Trace> cutTrace(const Model& model, const WrittenRecords& written);

/// The dropped operators that launched a kept device op. A trim holds their records, which have that op's arguments.
std::set<OpIndex> findDroppedLaunchers(const Model& model);

} // namespace tracemend
