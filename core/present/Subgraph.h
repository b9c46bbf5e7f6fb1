#pragma once

#include "core/graph/Neighbours.h"
#include "core/present/RankScene.h"

#include <bitset>

namespace tracemend {

/// The small part of a graph that the DAG view shows.
struct Subgraph {
    enum class Shape : std::uint8_t {
        Op,
        Gap,
        Collapsed, ///< An operator that stands for all that it calls and launches.
        Chain,     ///< A plain stretch of a loop, folded.
        Stub,      ///< Edges that lead out of what is shown.
    };
    struct Box {
        Shape shape = Shape::Op;
        OpIndex op = none; ///< For a stub or a chain, the first op that it hides.
        std::string title;
        std::string detail;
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

    Index find(OpIndex op) const;
};

struct SubgraphRequest {
    enum class Mode : std::uint8_t { Neighbourhood, CallTree, Cycle };

    Mode mode = Mode::CallTree;
    std::vector<OpIndex> focus;
    int depth = 3;
    std::bitset<edgeKindCount> hiddenKinds;
    std::set<OpIndex> expanded;
    Index cycle = none;
    bool preview = false; ///< The graph that will be exported, gaps and all.
};

/// A few hundred boxes at most, whatever the graph's size. A few scans of the edges.
Subgraph extractSubgraph(const RankScene& scene, const SubgraphRequest& request, const Progress& progress);

} // namespace tracemend
