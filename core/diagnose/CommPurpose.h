#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// What a collective moves, as far as its place in the step shows.
enum class CommPurpose : std::uint8_t { Unknown, ShardedParameters, Activations };

/// One for each of `comms`, which are in the order of launch. O(n).
std::vector<CommPurpose> findPurposes(const Model& model, const std::vector<Comm>& comms);

} // namespace tracemend
