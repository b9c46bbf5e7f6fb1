#pragma once

#include "core/job/Comparison.h"
#include "core/present/Document.h"

namespace tracemend {

/// One side of a comparison in the window.
struct StepChoice {
    std::optional<int> rank;        ///< Without it, the mean of all ranks.
    std::optional<Index> iteration; ///< Without it, the mean of those that are kept.

    bool operator==(const StepChoice&) const = default;
};

struct ChosenStep {
    StepProfile profile;
    ScenePtr scene;       ///< Of the chosen rank, or else of the one that stands for all.
    Nanos begin = noTime; ///< When the host of that rank begins the first of its steps,
    Nanos end = noTime;   ///< and when the last is over.
};

/// `usualRank` stands for all ranks if the document has it. Throws Failure.
ChosenStep chooseStep(const Document& document, const StepChoice& choice, int usualRank, Progress& progress);

/// The exported ops that a row of a comparison sums up, with the device ops that they launched.
std::vector<OpIndex> opsOfRow(const Model& model, const std::string& name);

} // namespace tracemend
