#pragma once

#include "core/graph/Model.h"
#include "core/replay/TaskGraph.h"
#include "core/target/AstraPlan.h"
#include "core/target/OperatorCost.h"

namespace tracemend {

/// One node of an ET. Its name, its arguments and its measured times are those of its source.
struct ExportNode {
    Nanos duration = 0;
    NodeIndex source = none; ///< In the model's graph; `none` for the closing node.
    Index change = none;     ///< Into the graph's changes.
    Index firstInput = 0;
    EtNodeType type = EtNodeType::Compute;
    std::int8_t rounding = 0; ///< Carries the remainders of earlier nodes, so that whole microseconds add up.
    std::uint16_t repetition : 12 = 0;
    bool onHost : 1 = false;
    bool communicates : 1 = false; ///< Also where it is written as compute, for want of a size or a group.
    bool retimed : 1 = false;      ///< Its duration is not its source's.

    std::int64_t micros() const { return nearestMicros(duration) + rounding; }
    bool isTransfer() const { return type >= EtNodeType::Send; }
    bool accessesMemory() const { return type == EtNodeType::MemoryLoad || type == EtNodeType::MemoryStore; }
    void retime(Nanos length)
    {
        duration = length;
        rounding = 0;
        retimed = true;
    }
};

struct ExportInput {
    Index from : 30 = 0;      ///< A position in the graph.
    bool control : 1 = false; ///< It goes into `ctrl_deps`,
    bool data : 1 = true;     ///< and into `data_deps`.
};

/// How the attributes of a node differ from those of its source.
struct NodeChange {
    std::string reasons;             ///< Its `adaptation`.
    Index comm = none;               ///< Into the graph's comms.
    std::optional<Cost> cost;        ///< The work that takes its time on the simulated device,
    std::optional<Cost> countedCost; ///< and the work that its shapes give.
};

/// The nodes of one rank as they are written, each after its inputs. Whatever is said of an export is read from this.
/// It starts as the model's graph, and each adaptation is a function from one such graph to another.
struct ExportGraph {
    const Model* model = nullptr;
    int rank = 0;      ///< If it is not the model's, this is a copy.
    int resizedTo = 0; ///< The number of ranks, if it is not the recorded one.
    bool forAstraSim = false;
    bool isWithoutHost = false;
    Nanos period = 0; ///< From one repetition to the next.

    std::vector<ExportNode> nodes;
    std::vector<ExportInput> inputs;
    std::vector<NodeChange> changes;
    std::vector<SimulatedComm> comms; ///< What the communication has become, if it has changed.
    Adaptations adaptations;
    Index droppedOperators = 0;

    Index size() const { return static_cast<Index>(nodes.size()); }
    bool isCopy() const { return rank != model->trace->rank; }
    const Node& sourceOf(const ExportNode& node) const { return model->graph.node(node.source); }
    /// Whether a node is that of `process_group:init`.
    bool listsGroups(const ExportNode& node) const;
    std::span<const ExportInput> inputsOf(Index position) const;
    /// Dropped nodes leave holes, so that a node has the same id with the host and without it.
    std::uint64_t idOf(Index position) const;

    /// Appends a node, and returns its position.
    Index add(ExportNode node, std::span<const ExportInput> itsInputs);
    /// The same graph with no nodes yet, for an adaptation that adds or removes nodes or edges.
    ExportGraph withoutNodes() const;
    NodeChange& changeOf(ExportNode& node);
    /// Marks a node as adapted, and counts the reason.
    void mark(ExportNode& node, const std::string& reason);
    void count(const std::string& reason, std::size_t times = 1);
};

/// A model's graph, which must have no cycle, with nothing adapted. O(n).
ExportGraph plainExport(const Model& model, const Progress& progress);

/// The type of the node of a Comm, which may be null.
EtNodeType nodeTypeOf(const Comm* comm);

/// What a node of a model's graph communicates, or null.
const Comm* commOfNode(const Model& model, const Node& node);

} // namespace tracemend
