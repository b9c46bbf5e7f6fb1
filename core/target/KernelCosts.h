#pragma once

#include "core/graph/Model.h"
#include "core/target/OperatorCost.h"

namespace ChakraProtoMsg {
class Node;
}

namespace tracemend {

struct RecordFields;

/// How much of the compute has a cost, and at which rates it ran. Times are nanoseconds.
struct CostTotals {
    double time = 0;        ///< Of all device ops that do not communicate.
    double countedTime = 0; ///< Of the kernels with a count of operations,
    double operations = 0;
    double movingTime = 0; ///< and of those that only move data.
    double bytes = 0;

    /// The work and the time of the kernels that are large enough to show a speed of the device.
    struct Rate {
        double work = 0;
        double time = 0;
    };
    Rate arithmetic;
    Rate memory;

    void add(Nanos duration, const std::optional<Cost>& cost);
    void add(const CostTotals& other);
    double coveredShare() const { return time > 0 ? (countedTime + movingTime) / time : 0; }
};

/// Shares each operator's cost among the kernels that it launched, by their time, so that it counts once. In a trace
/// with no device, the outermost operator that has a count of operations carries it, unless it only dispatches itself
/// again, as a DTensor's does with the local shapes.
class KernelCosts {
public:
    /// What one thread has worked out so far. Most calls repeat the shapes of an earlier one.
    struct Cache {
        TextMap<std::optional<Cost>> costs;
        std::string key; ///< Kept for its memory.
    };

    /// O(n).
    KernelCosts(const Model& model, const Progress& progress);

    bool mayHaveCost(OpIndex op) const;
    /// `record` is that of the op's launcher, or a host operator's own.
    std::optional<Cost> costOf(OpIndex op, const RecordFields& record, Cache& cache) const;

private:
    /// A kernel's part of its launcher's work, within 0 to 1.
    struct Share {
        float from = 0;
        float to = 0;
    };

    const Model& m_model;
    std::vector<Share> m_shares; ///< By device op.
    IndexedVector<NameId, bool> m_countedNames;
    ByOp<bool> m_dispatchesAgain;
};

/// The known costs of the exported nodes that run on a device.
struct NodeCosts {
    std::vector<std::pair<NodeIndex, Cost>> list; ///< Sorted.
    CostTotals totals;

    std::optional<Cost> of(NodeIndex node) const;
};

/// Reads the record of each launcher. O(n).
NodeCosts findNodeCosts(const Model& model, Progress& progress);

/// What a node of an ET states, unless that was made from its time.
std::optional<Cost> statedCost(const ChakraProtoMsg::Node& node);

/// The cost of one op, as it is exported. O(n).
std::optional<Cost> findCost(const Model& model, OpIndex op);

} // namespace tracemend
