#pragma once

#include "core/present/RankScene.h"

namespace tracemend {

/// The calls of one iteration as one tree. What another thread runs stands under the call that was open on the main
/// thread.
struct StepTree {
    struct Item {
        OpIndex op = none; ///< `none` for the root.
        std::vector<Index> children;
        std::vector<OpIndex> work; ///< The device ops that it launched itself, and its communication.
        Index size = 1;            ///< It and all the ops under it.
        std::size_t pattern = 0;   ///< Equal for items with the same names in the same order, numbers aside.
    };

    std::vector<Item> items; ///< The first is the root, and each comes after its parent.
    bool isCut = false;      ///< The iteration has more ops than are worth drawing, so this is its start.
};

/// `iteration` is `none` for an input with no iterations. With `among`, the tree is of those ops instead. O(n).
StepTree buildStepTree(const RankScene& scene, Index iteration, const std::vector<OpIndex>* among,
                       const Progress& progress);

/// Some children of one item that follow each other, and that can be drawn as one box.
struct Fold {
    std::span<const Index> items;
    Index repeats = 1; ///< They are this many copies of one run.
};

/// Splits items into a few folds: repeats, phases that are large by themselves, and the intervals between those.
std::vector<Fold> foldItems(const RankScene& scene, const StepTree& tree, std::span<const Index> items);

} // namespace tracemend
