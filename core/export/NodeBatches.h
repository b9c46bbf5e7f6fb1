#pragma once

#include "core/base/OutputFile.h"
#include "core/base/Parallel.h"
#include "core/base/Progress.h"
#include "core/import/read/RecordBatch.h"
#include "core/target/KernelCosts.h"

namespace tracemend {

/// Each kernel repeats its launcher's arguments, so a batch ends early once its records add up to this many bytes.
inline constexpr std::size_t mostRecordBytes = std::size_t{2} << 20;

/// One thread's share of an export.
struct NodeBatch {
    Index first = 0;
    Index end = 0;
    std::vector<NodeIndex> nodes;
    std::vector<OpIndex> ops; ///< Whose records the batch needs.
    std::vector<Nanos> micros;
    RecordBatch records;
    KernelCosts::Cache costCache;
    CostTotals costs;
    std::string bytes;
};

/// Writes `count` items in order. `prepare(batch)` runs in order and may shorten the batch;
/// `encode(batch)` runs on all cores.
/// Returns the sum of the batches' costs.
template <typename Prepare, typename Encode>
CostTotals writeInBatches(Index count, OutputFile& file, Progress& progress, Prepare prepare, Encode encode)
{
    constexpr Index batchSize = 512;
    progress.beginStage("Writing", count);
    Index next = 0;
    CostTotals costs;
    runInOrder<NodeBatch>(
        [&](NodeBatch& batch) {
            batch.first = next;
            batch.end = next + std::min(batchSize, count - next);
            batch.ops.clear();
            batch.micros.clear();
            batch.bytes.clear();
            batch.costs = {};
            prepare(batch);
            next = batch.end;
            progress.advance(batch.end - batch.first);
            return batch.first < batch.end;
        },
        encode,
        [&](NodeBatch& batch) {
            file.write(batch.bytes);
            costs.add(batch.costs);
        });
    return costs;
}

} // namespace tracemend
