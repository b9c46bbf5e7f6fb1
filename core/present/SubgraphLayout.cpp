#include "core/present/SubgraphLayout.h"

#include "core/export/EtText.h"
#include "core/present/GridLayout.h"
#include "core/present/LayoutProcess.h"

#include <fmt/format.h>

#include <sstream>

namespace tracemend {
namespace {

constexpr double pixelsPerInch = 72;

/// Reads Graphviz's `plain` format.
void readPlain(const std::string& text, const Subgraph& subgraph, SubgraphLayout& layout)
{
    std::map<std::pair<Index, Index>, Index> arrows;
    for (Index at = 0; at < subgraph.arrows.size(); ++at)
        arrows[{subgraph.arrows[at].from, subgraph.arrows[at].to}] = at;
    std::istringstream lines(text);
    std::size_t placed = 0;
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        const auto point = [&words] {
            Point read;
            words >> read.x >> read.y;
            return Point{read.x * pixelsPerInch, -read.y * pixelsPerInch};
        };
        std::string kind;
        Index tail = none;
        Index head = none;
        words >> kind >> tail;
        if (kind == "node" && tail < layout.centres.size()) {
            layout.centres[tail] = point();
            ++placed;
        } else if (std::size_t count = 0; kind == "edge" && words >> head >> count && arrows.contains({tail, head})) {
            SubgraphLayout::Route& route = layout.routes[arrows[{tail, head}]];
            for (; count > 0 && words; --count)
                route.curve.push_back(point());
            if (std::string label; !subgraph.arrows[arrows[{tail, head}]].label.empty() && words >> label)
                route.label = point();
        }
    }
    if (placed != layout.centres.size())
        throw Failure("Graphviz did not place every node");
}

/// Each box goes below its inputs; a loop ends up as a column with its cut edge leading back.
void layOutInLayers(const Subgraph& subgraph, SubgraphLayout& layout)
{
    const std::size_t count = subgraph.boxes.size();
    std::vector<Index> layers(count);
    for (std::size_t pass = 0; pass < std::min<std::size_t>(count, 64); ++pass) {
        for (const Subgraph::Arrow& arrow : subgraph.arrows) {
            if (!arrow.suggestedCut && arrow.from != arrow.to && layers[arrow.from] < count)
                layers[arrow.to] = std::max(layers[arrow.to], layers[arrow.from] + 1);
        }
    }
    std::map<Index, std::vector<std::size_t>> rows;
    for (std::size_t box = 0; box < count; ++box)
        rows[layers[box]].push_back(box);
    double y = 0;
    for (const auto& row : rows) {
        double x = 0;
        for (const std::size_t box : row.second) {
            layout.centres[box] = {x + layout.sizes[box].x / 2, y};
            x += layout.sizes[box].x + 20;
        }
        y += 70;
    }
    for (std::size_t at = 0; at < subgraph.arrows.size(); ++at) {
        const Subgraph::Arrow& arrow = subgraph.arrows[at];
        const Point from{layout.centres[arrow.from].x, layout.centres[arrow.from].y + layout.sizes[arrow.from].y / 2};
        const Point to{layout.centres[arrow.to].x, layout.centres[arrow.to].y - layout.sizes[arrow.to].y / 2 - 7};
        const double swing = to.y < from.y ? -layout.sizes[arrow.from].x : 0;
        layout.routes[at] = {{from, {from.x + swing, from.y + 20}, {to.x + swing, to.y - 20}, to},
                             {(from.x + to.x) / 2 + swing + 90, (from.y + to.y) / 2}};
    }
}

} // namespace

std::string subgraphDot(const Subgraph& subgraph, const std::vector<Point>* sizes)
{
    std::string dot =
        "digraph {\n  graph [nodesep=0.22 ranksep=0.28 nslimit=4 mclimit=0.5];\n  edge [arrowsize=0.7 fontsize=12];\n";
    dot += subgraph.sideways ? "  graph [rankdir=LR];\n" : "";
    dot += sizes ? "  node [shape=box fixedsize=true label=\"\"];\n" : "  node [shape=box];\n";
    for (std::size_t at = 0; at < subgraph.boxes.size(); ++at) {
        const Subgraph::Box& box = subgraph.boxes[at];
        if (sizes)
            dot += fmt::format("  {} [width={:.3f} height={:.3f}];\n", at, (*sizes)[at].x / pixelsPerInch,
                               (*sizes)[at].y / pixelsPerInch);
        else
            dot += fmt::format("  {} [label={}];\n", at, dotString(box.title + '\n' + box.detail));
    }
    for (const Subgraph::Arrow& arrow : subgraph.arrows) {
        const std::string label = sizes                 ? std::string(arrow.label.size(), 'x')
                                  : arrow.label.empty() ? describe(arrow.kind)
                                                        : arrow.label;
        const bool isOrder = arrow.kind == EdgeKind::ProgramOrder || arrow.kind == EdgeKind::StreamOrder;
        dot += fmt::format("  {} -> {} [weight={}{}];\n", arrow.from, arrow.to, isOrder ? 4 : 1,
                           label.empty() ? "" : " label=" + dotString(label));
    }
    return dot + "}\n";
}

SubgraphLayout layOutSubgraph(const Subgraph& subgraph, std::vector<Point> sizes, const Progress& progress)
{
    SubgraphLayout layout{std::vector<Point>(subgraph.boxes.size()),
                          std::move(sizes),
                          std::vector<SubgraphLayout::Route>(subgraph.arrows.size()),
                          {}};
    if (subgraph.boxes.empty())
        return layout;
    if (subgraph.boxes[0].row != none) {
        layOutInGrid(subgraph, layout);
        return layout;
    }
    try {
        readPlain(runLayout(subgraphDot(subgraph, &layout.sizes), "plain", std::chrono::seconds(5), progress), subgraph,
                  layout);
    } catch (const Failure& failure) {
        layout.fallbackReason = failure.what();
        layOutInLayers(subgraph, layout);
    }
    return layout;
}

} // namespace tracemend
