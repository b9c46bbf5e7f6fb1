#pragma once

#include "core/present/StepTree.h"

namespace tracemend {

/// What a fold is called: after its one operator; else after the module or the annotation that covers most of it, or
/// else after its heaviest work.
std::string titleOfFold(const RankScene& scene, const StepTree& tree, const Fold& fold);

} // namespace tracemend
