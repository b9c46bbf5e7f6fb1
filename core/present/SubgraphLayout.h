#pragma once

#include "core/present/Subgraph.h"

namespace tracemend {

struct Point {
    double x = 0;
    double y = 0;
};

/// In pixels, with y downwards.
struct SubgraphLayout {
    struct Route {
        std::vector<Point> curve; ///< A start, and then three points for each cubic piece.
        Point label;
    };

    std::vector<Point> centres;
    std::vector<Point> sizes;
    std::vector<Route> routes;
    std::string fallbackReason; ///< Why Graphviz did not make it; empty if it did.
};

/// With `sizes`, the boxes have those sizes and no text, which is all that a layout needs.
std::string subgraphDot(const Subgraph& subgraph, const std::vector<Point>* sizes = nullptr);

/// Lays out with Graphviz, and in simple layers if that fails or is slow. Boxes that have rows keep them.
SubgraphLayout layOutSubgraph(const Subgraph& subgraph, std::vector<Point> sizes, const Progress& progress);

} // namespace tracemend
