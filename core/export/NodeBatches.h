#pragma once

#include "core/base/OutputFile.h"
#include "core/export/PythonLiteral.h"
#include "core/import/read/RecordBatch.h"
#include "core/target/ExportGraph.h"
#include "core/target/KernelCosts.h"

#include <functional>

namespace tracemend {

/// Each kernel repeats its launcher's arguments, so a batch ends early once its records add up to this many bytes.
inline constexpr std::size_t mostRecordBytes = std::size_t{2} << 20;

/// One thread's share of an export.
struct NodeBatch {
    Index first = 0;
    Index end = 0;
    std::vector<OpIndex> ops; ///< Whose records the batch needs.
    RecordBatch records;
    KernelCosts::Cache costCache;
    KnownLiterals literals;
    CostTotals costs;
    std::string bytes;
};

using BatchStep = std::function<void(NodeBatch&)>;

/// Writes `count` items in order, and returns the sum of the batches' costs. `prepare` runs in order and may shorten
/// the batch; `encode` runs on all cores.
CostTotals writeInBatches(Index count, OutputFile& file, Progress& progress, const BatchStep& prepare,
                          const BatchStep& encode);

/// The same for the nodes of an ET. `encode` is given only those that have a source.
CostTotals writeNodes(const ExportGraph& graph, OutputFile& file, Progress& progress, const BatchStep& encode);

/// The op whose record a node repeats: its own, or its launcher's. `none` for a gap or a backlog.
OpIndex recordHolderOf(const ExportGraph& graph, Index position);

} // namespace tracemend
