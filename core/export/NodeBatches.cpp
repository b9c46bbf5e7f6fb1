#include "core/export/NodeBatches.h"

#include "chakra_et.pb.h"
#include "core/base/Parallel.h"
#include "core/export/NodeAttributes.h"

namespace tracemend {

CostTotals writeInBatches(Index count, OutputFile& file, Progress& progress, const BatchStep& prepare,
                          const BatchStep& encode)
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

CostTotals writeNodes(const ExportGraph& graph, OutputFile& file, Progress& progress, const BatchStep& encode)
{
    const auto limitRecords = [&](NodeBatch& batch) {
        std::size_t bytes = 0;
        Index end = batch.first;
        for (; end < batch.end && bytes <= mostRecordBytes; ++end) {
            if (const OpIndex holder = recordHolderOf(graph, end); holder != none)
                bytes +=
                    std::max(graph.model->state.ops[holder].record.size(), graph.model->state.ops[holder].event.size());
        }
        batch.end = end;
    };
    const bool closes = graph.size() > 0 && graph.nodes.back().source == none;
    const CostTotals costs = writeInBatches(graph.size() - (closes ? 1 : 0), file, progress, limitRecords, encode);
    if (closes) {
        std::string bytes;
        appendMessage(bytes, closingMessage(graph, graph.size() - 1));
        file.write(bytes);
    }
    return costs;
}

OpIndex recordHolderOf(const ExportGraph& graph, Index position)
{
    const Node& node = graph.sourceOf(graph.nodes[position]);
    if (node.role == NodeRole::Gap || node.role == NodeRole::Backlog)
        return none;
    const Op& op = graph.model->state.ops[node.op];
    return op.onDevice() && !graph.model->trace->graph ? op.parent : node.op;
}

} // namespace tracemend
