#pragma once

#include "core/base/Parallel.h"
#include "core/base/Progress.h"
#include "core/export/RecordBatch.h"
#include "core/io/OutputFile.h"

namespace tracemend {

/// One thread's share of an export.
struct NodeBatch {
    Index first = 0;
    Index end = 0;
    std::vector<NodeIndex> nodes;
    std::vector<OpIndex> ops; ///< Whose records the batch needs.
    std::vector<Nanos> micros;
    RecordBatch records;
    std::string bytes;
};

/// Writes `count` items in order. `prepare(batch)` runs in order, and `encode(batch)` on all cores.
template <typename Prepare, typename Encode>
void writeInBatches(Index count, OutputFile& file, Progress& progress, Prepare prepare, Encode encode)
{
    constexpr Index batchSize = 512;
    progress.beginStage("Writing", count);
    Index next = 0;
    runInOrder<NodeBatch>(
        [&](NodeBatch& batch) {
            batch.first = next;
            batch.end = next += std::min(batchSize, count - next);
            batch.ops.clear();
            batch.micros.clear();
            batch.bytes.clear();
            progress.advance(batch.end - batch.first);
            prepare(batch);
            return batch.first < batch.end;
        },
        encode, [&](NodeBatch& batch) { file.write(batch.bytes); });
}

} // namespace tracemend
