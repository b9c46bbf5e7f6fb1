#pragma once

#include "core/present/SubgraphLayout.h"

namespace tracemend {

/// Places boxes by their rows and columns, and draws the frames around them. `layout` comes with the size of each box's
/// text.
void layOutInGrid(const Subgraph& subgraph, SubgraphLayout& layout);

} // namespace tracemend
