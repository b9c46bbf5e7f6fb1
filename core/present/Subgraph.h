#pragma once

#include "core/graph/Neighbours.h"
#include "core/present/RankScene.h"

#include "core/present/OpTable.h"
#include <bitset>
#include <map>
#include <tuple>

namespace tracemend {

/// The small part of a graph that the DAG view shows.
struct Subgraph {
    /// Tells one foldable part of an iteration from all others: its first op, how many follow it, and its depth.
    using FoldKey = std::tuple<OpIndex, Index, Index>;

    enum class Shape : std::uint8_t {
        Op,
        Gap,
        Collapsed, ///< An operator that stands for all that it calls.
        Group,     ///< Several operators or device ops that follow each other.
        Transfers, ///< The communication of a row.
        Frame,     ///< Surrounds the rows that a box was expanded into.
        Chain,     ///< A plain interval of a loop, folded.
        Stub,      ///< Edges that lead out of what is shown.
    };
    struct Box {
        Shape shape = Shape::Op;
        OpIndex op = none; ///< Of a box that stands for several, the first.
        std::string title;
        std::string detail;
        std::optional<FoldKey> fold; ///< What a double-click on it expands or collapses.

        /// In the picture of an iteration, which is a grid.
        Index row = none;
        Index column = 0;
        Index rows = 1;      ///< That a frame surrounds.
        Index depth = 0;     ///< How many frames surround it.
        std::string awaited; ///< "waits for all-reduce"

        bool isOneOp() const { return op != none && (shape == Shape::Op || shape == Shape::Collapsed); }
    };
    struct Arrow {
        Index from = none;
        Index to = none;
        EdgeKind kind = EdgeKind::Data;
        EdgeOrigin origin = EdgeOrigin::Recorded;
        bool suggestedCut = false;
        bool faint = false; ///< No edge of the export: it leads to a stub or to what is left out.
        std::string label;
    };

    std::vector<Box> boxes;
    std::vector<Arrow> arrows;
    std::string caption;

    bool sideways = false; ///< It is laid out from left to right.

    Index find(OpIndex op) const;
    /// The box of an op, and those that one edge joins to it. Empty if it has none.
    std::vector<Index> withNeighbours(OpIndex op) const;
};

struct SubgraphRequest {
    enum class Mode : std::uint8_t { Neighbourhood, Structure, Cycle };

    Mode mode = Mode::Structure;
    std::vector<OpIndex> focus;
    OpList among;           ///< For a structure of just these ops. Null for that of an iteration.
    Index iteration = none; ///< For a structure with no focus.
    int depth = 3;
    std::bitset<edgeKindCount> hiddenKinds;
    std::map<Subgraph::FoldKey, bool> expanded; ///< What the user has opened or closed.
    Index cycle = none;
    bool preview = false; ///< The graph that will be exported, gaps and all.
};

/// An op's name without the prefixes that most names share, cut to fit a box.
std::string boxTitle(std::string_view name);

/// A few hundred boxes at most, whatever the graph's size. A few scans of the edges.
Subgraph extractSubgraph(const RankScene& scene, const SubgraphRequest& request, const Progress& progress);

} // namespace tracemend
