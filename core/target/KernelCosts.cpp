#include "core/target/KernelCosts.h"

#include "core/base/IdIndex.h"
#include "core/base/Json.h"
#include "core/import/read/RecordBatch.h"

#include "chakra_et.pb.h"
#include "core/base/Parallel.h"
#include "core/base/SortedRows.h"
#include "core/import/files/EtStream.h"
#include "core/import/read/EtMessages.h"

namespace tracemend {
namespace {

/// A copy or a memset runs at the speed of a bus or of its launch, and not at that of the device's memory.
bool isCopyOrMemset(std::string_view name)
{
    return name.starts_with("Memcpy") || name.starts_with("Memset");
}

/// The values that follow an operator's tensors, whose ids differ from call to call. A tensor ends with its device.
std::string_view afterTensors(std::string_view values)
{
    const std::size_t last = values.rfind("\"],");
    return last == npos ? values : values.substr(last);
}

std::int64_t partUpTo(std::int64_t whole, float share)
{
    return share >= 1 ? whole : std::llround(static_cast<double>(whole) * share);
}

std::optional<Cost> statedCost(std::string_view record)
{
    EtNode node;
    parseMessage(messageBody(record), node);
    return tracemend::statedCost(node);
}

/// One thread's share of the nodes on the device.
struct CostBatch {
    std::span<const NodeIndex> nodes;
    RecordBatch records;
    KernelCosts::Cache cache;
    std::vector<std::optional<Cost>> costs;
};

void findCosts(const Model& model, const KernelCosts& kernels, CostBatch& batch)
{
    const bool isStored = model.trace->graph.has_value();
    std::vector<OpIndex> holders;
    for (const NodeIndex node : batch.nodes) {
        const OpIndex op = model.graph.node(node).op;
        holders.push_back(isStored || !kernels.mayHaveCost(op) ? op : model.state.ops[op].parent);
    }
    batch.records.load(*model.trace, model.state.ops, holders);
    batch.costs.assign(holders.size(), std::nullopt);
    for (std::size_t slot = 0; slot < holders.size(); ++slot) {
        const OpIndex op = model.graph.node(batch.nodes[slot]).op;
        if (isStored)
            batch.costs[slot] = statedCost(batch.records.text(slot));
        else if (kernels.mayHaveCost(op))
            batch.costs[slot] = kernels.costOf(op, batch.records.fields(slot), batch.cache);
    }
}

} // namespace

void CostTotals::add(Nanos duration, const std::optional<Cost>& cost)
{
    const auto length = static_cast<double>(duration);
    time += length;
    if (cost && cost->operations > 0) {
        countedTime += length;
        operations += static_cast<double>(cost->operations);
    } else if (cost) {
        movingTime += length;
        bytes += static_cast<double>(cost->bytes);
    }
    if (!cost || duration <= 0)
        return;

    // A smaller kernel takes the time of its launch, and one that seems faster than any memory touches less than it
    // has.
    constexpr std::int64_t leastOperations = 100'000'000;
    constexpr std::int64_t leastBytes = 2'000'000;
    constexpr double mostBytesPerNanosecond = 12'000;
    if (cost->operations >= leastOperations) {
        arithmetic.work += static_cast<double>(cost->operations);
        arithmetic.time += length;
    } else if (cost->operations == 0 && cost->bytes >= leastBytes &&
               static_cast<double>(cost->bytes) / length <= mostBytesPerNanosecond) {
        memory.work += static_cast<double>(cost->bytes);
        memory.time += length;
    }
}

void CostTotals::add(const CostTotals& other)
{
    time += other.time;
    countedTime += other.countedTime;
    operations += other.operations;
    movingTime += other.movingTime;
    bytes += other.bytes;
    arithmetic = {arithmetic.work + other.arithmetic.work, arithmetic.time + other.arithmetic.time};
    memory = {memory.work + other.memory.work, memory.time + other.memory.time};
}

KernelCosts::KernelCosts(const Model& model, const Progress& progress)
    : m_model(model), m_shares(model.trace->launches.size()), m_countedNames(model.trace->names.size())
{
    const Trace& trace = *model.trace;
    const OpRows& ops = model.recorded().ops;
    for (NameId name{0}; !trace.usesDevice() && name < trace.names.size(); ++name)
        m_countedNames[name] = hasOperationCount(trace.names[name]);

    m_dispatchesAgain.resize(trace.usesDevice() ? 0U : trace.deviceBegin);
    for (OpIndex index{0}; index < m_dispatchesAgain.size(); ++index) {
        constexpr int mostLevels = 3;
        OpIndex up = m_countedNames[ops[index].name] ? ops[index].parent : none;
        for (int level = 0; level < mostLevels && up != none; ++level, up = ops[up].parent)
            m_dispatchesAgain[up] = m_dispatchesAgain[up] || ops[up].name == ops[index].name;
    }

    const ByOp<bool> communicates = model.state.communicatingOps();
    const auto launcherOf = [&](Index row) -> std::uint64_t {
        const OpIndex index = trace.deviceBegin + row;
        const Op& op = ops[index];
        const bool computes =
            !communicates[index] && !op.dropped && !op.shadowed && !isCopyOrMemset(trace.names[op.name]);
        return computes && op.parent != none ? op.parent.value() : noId;
    };
    const auto weightOf = [&](Index row) { return static_cast<double>(ops[trace.deviceBegin + row].duration + 1); };
    IdIndex<>::of(static_cast<Index>(m_shares.size()), launcherOf, progress)
        .forEachId([&](std::uint64_t, std::span<const Index> rows) {
            double total = 0;
            for (const Index row : rows)
                total += weightOf(row);
            double done = 0;
            for (const Index row : rows) {
                m_shares[row].from = static_cast<float>(done / total);
                done += weightOf(row);
                m_shares[row].to = static_cast<float>(done / total);
            }
        });
}

bool KernelCosts::mayHaveCost(OpIndex op) const
{
    const OpRows& ops = m_model.state.ops;
    if (ops[op].onDevice())
        return m_shares[op - m_model.trace->deviceBegin].to > 0;
    const OpIndex parent = ops[op].parent;
    const auto counts = [&](OpIndex index) { return m_countedNames[ops[index].name] && !m_dispatchesAgain[index]; };
    return counts(op) && (parent == none || !counts(parent));
}

std::optional<Cost> KernelCosts::costOf(OpIndex op, const RecordFields& record, Cache& cache) const
{
    if (!mayHaveCost(op))
        return std::nullopt;
    const Op& subject = m_model.state.ops[op];
    const RecordedCall call{m_model.state.name(subject.onDevice() ? subject.parent : op),
                            record.inputs[0],
                            record.inputs[1],
                            record.inputs[2],
                            record.outputs[1],
                            record.outputs[2]};
    constexpr std::size_t mostCached = 4096;
    if (cache.costs.size() > mostCached)
        cache.costs.clear();
    std::string& key = cache.key;
    key = call.name;
    for (const std::string_view part : {call.shapes, call.types, call.resultShapes, call.resultTypes})
        key += part;
    if (costDependsOnValues(call.name))
        key += afterTensors(call.values);
    auto known = cache.costs.find(key);
    if (known == cache.costs.end())
        known = cache.costs.emplace(key, costOfCall(call)).first;
    if (!known->second || !subject.onDevice())
        return known->second;

    const Share share = m_shares[op - m_model.trace->deviceBegin];
    const auto partOf = [share](std::int64_t whole) { return partUpTo(whole, share.to) - partUpTo(whole, share.from); };
    return Cost{partOf(known->second->operations), partOf(known->second->bytes)};
}

std::optional<Cost> NodeCosts::of(NodeIndex node) const
{
    const auto found = rowsWith(list, node, &std::pair<NodeIndex, Cost>::first);
    return found.empty() ? std::nullopt : std::optional(found.front().second);
}

NodeCosts findNodeCosts(const Model& model, Progress& progress)
{
    const ByOp<bool> communicates = model.state.communicatingOps();
    std::vector<NodeIndex> nodes;
    model.graph.forEachNode([&](NodeIndex index, const Node& node, std::span<const Edge>) {
        if (node.role == NodeRole::Op && model.state.ops[node.op].onDevice() && !communicates[node.op])
            nodes.push_back(index);
    });

    progress.beginStage("Counting the kernels' work", nodes.size());
    const KernelCosts kernels(model, progress);
    std::span<const NodeIndex> left = nodes;
    NodeCosts found;
    runInOrder<CostBatch>(
        [&](CostBatch& batch) {
            constexpr std::size_t batchSize = 256;
            batch.nodes = left.first(std::min(left.size(), batchSize));
            left = left.subspan(batch.nodes.size());
            progress.advance(batch.nodes.size());
            return !batch.nodes.empty();
        },
        [&](CostBatch& batch) { findCosts(model, kernels, batch); },
        [&](CostBatch& batch) {
            for (std::size_t at = 0; at < batch.nodes.size(); ++at) {
                found.totals.add(model.state.ops[model.graph.node(batch.nodes[at]).op].duration, batch.costs[at]);
                if (batch.costs[at])
                    found.list.emplace_back(batch.nodes[at], *batch.costs[at]);
            }
        });
    return found;
}

std::optional<Cost> statedCost(const EtNode& node)
{
    // An export for ASTRA-sim has the work that takes the measured time, and keeps what was counted apart.
    if (const auto counted = numberOf(node, "counted_tensor_size"))
        return Cost{numberOf(node, "counted_num_ops").value_or(0), *counted};
    const auto bytes = numberOf(node, "tensor_size");
    if (!bytes || findAttribute(node, "cost_from_time"))
        return std::nullopt;
    const std::int64_t operations = numberOf(node, "num_ops").value_or(0);
    return Cost{operations > 1 ? operations : 0, *bytes};
}

std::optional<Cost> findCost(const Model& model, OpIndex op)
{
    const Op& subject = model.state.ops[op];
    if (model.trace->graph)
        return statedCost(model.trace->recordText(subject.record));
    if (!subject.onDevice() && !hasOperationCount(model.state.name(op)))
        return std::nullopt;
    const KernelCosts costs(model, Progress());
    if (!costs.mayHaveCost(op))
        return std::nullopt;
    const OpIndex source = subject.onDevice() ? subject.parent : op;
    RecordBatch records;
    records.load(*model.trace, model.state.ops, {&source, 1});
    KernelCosts::Cache cache;
    return costs.costOf(op, records.fields(0), cache);
}

} // namespace tracemend
