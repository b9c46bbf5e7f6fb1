#include "core/present/GridLayout.h"

namespace tracemend {
namespace {

constexpr double rowSpace = 17;
constexpr double columnSpace = 24;
constexpr double frameMargin = 5;
constexpr double arrowHead = 7;

bool isFrame(const Subgraph::Box& box)
{
    return box.shape == Subgraph::Shape::Frame;
}

/// Returns the width of all columns. One that has no box takes no room.
double placeColumns(const Subgraph& subgraph, SubgraphLayout& layout)
{
    std::map<Index, double> widths;
    for (std::size_t at = 0; at < subgraph.boxes.size(); ++at) {
        if (!isFrame(subgraph.boxes[at]))
            widths[subgraph.boxes[at].column] = std::max(widths[subgraph.boxes[at].column], layout.sizes[at].x);
    }
    double left = 0;
    for (const auto& [column, width] : widths) {
        for (std::size_t at = 0; at < subgraph.boxes.size(); ++at) {
            if (subgraph.boxes[at].column != column || isFrame(subgraph.boxes[at]))
                continue;
            layout.centres[at].x = left + width / 2;
            layout.sizes[at].x = width;
        }
        left += width + columnSpace;
    }
    return left - columnSpace;
}

void placeRows(const Subgraph& subgraph, SubgraphLayout& layout, double width)
{
    std::map<Index, std::vector<std::size_t>> rows;
    Index deepest = 0;
    for (std::size_t at = 0; at < subgraph.boxes.size(); ++at) {
        rows[subgraph.boxes[at].row].push_back(at);
        deepest = std::max(deepest, subgraph.boxes[at].depth);
    }
    std::vector<std::pair<std::size_t, double>> open; // frames, with their tops
    double y = 0;
    for (const auto& [row, boxes] : rows) {
        double height = 0;
        for (const std::size_t at : boxes) {
            if (isFrame(subgraph.boxes[at])) {
                open.emplace_back(at, y);
                y += layout.sizes[at].y - 2;
                continue;
            }
            layout.centres[at].y = y + layout.sizes[at].y / 2;
            height = std::max(height, layout.sizes[at].y);
        }
        y += height;
        for (;
             !open.empty() && subgraph.boxes[open.back().first].row + subgraph.boxes[open.back().first].rows == row + 1;
             open.pop_back()) {
            const auto [frame, top] = open.back();
            y += frameMargin;
            layout.centres[frame] = {width / 2, (top + y) / 2};
            layout.sizes[frame] = {width + 2 * frameMargin * (deepest - subgraph.boxes[frame].depth + 1), y - top};
        }
        y += rowSpace;
    }
}

/// Within a row an arrow leads sideways, and under any box between. Between columns it runs down beside its source's
/// column, so that it crosses no box there.
SubgraphLayout::Route routeOf(const Subgraph& subgraph, const SubgraphLayout& layout, const Subgraph::Arrow& arrow)
{
    const Subgraph::Box& source = subgraph.boxes[arrow.from];
    const Subgraph::Box& target = subgraph.boxes[arrow.to];
    const auto pointOn = [&](Index box, double x, double y) {
        return Point{layout.centres[box].x + x * layout.sizes[box].x / 2,
                     layout.centres[box].y + y * layout.sizes[box].y / 2};
    };
    if (source.row == target.row) {
        const Point from = pointOn(arrow.from, 1, 0);
        const Point to = pointOn(arrow.to, -1, 0);
        if (arrow.to == arrow.from + 1)
            return {{from, from, {to.x - arrowHead - 1, to.y}, {to.x - arrowHead, to.y}},
                    {to.x, pointOn(arrow.to, 0, 1).y + rowSpace / 2}};
        const Point start = pointOn(arrow.from, 0.9, 1);
        const Point end = pointOn(arrow.to, -1, 1);
        return {{start, {start.x + 10, start.y + 12}, {end.x - 30, end.y + 12}, {end.x - arrowHead, end.y + 2}},
                {end.x, end.y + rowSpace / 2}};
    }

    const double way = target.column == source.column ? 0 : target.column > source.column ? 1 : -1;
    const Point from = pointOn(arrow.from, way == 0 ? 0.6 : way, way == 0 ? 1 : 0.6);
    const Point top = pointOn(arrow.to, way == 0 ? 0.6 : -0.8 * way, -1);
    const Point to{top.x, top.y - arrowHead};
    if (way == 0)
        return {{from, from, {to.x, to.y - 1}, to}, {to.x, to.y}};
    const double track = from.x + way * columnSpace / 2;
    const Point turn{track, std::max(from.y + 4, top.y - rowSpace - 6)};
    return {{from, {track, from.y}, {track, from.y}, turn, {track, to.y - 4}, {to.x - way * 8, to.y - 8}, to},
            {(track + to.x) / 2, to.y - 2}};
}

} // namespace

void layOutInGrid(const Subgraph& subgraph, SubgraphLayout& layout)
{
    placeRows(subgraph, layout, placeColumns(subgraph, layout));
    for (std::size_t at = 0; at < subgraph.arrows.size(); ++at)
        layout.routes[at] = routeOf(subgraph, layout, subgraph.arrows[at]);
}

} // namespace tracemend
