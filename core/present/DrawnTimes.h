#pragma once

#include "core/graph/Model.h"

#include <memory>

namespace tracemend {

/// Where the times on a timeline come from.
enum class TimeSource : std::uint8_t {
    Recorded,
    Replay,    ///< The input has durations and edges, but no start times.
    CallOrder, ///< It has neither, so each op takes one step.
};

/// The ops of an input whose own times cannot be drawn as they are, with times that can.
struct DrawnTimes {
    TimeSource source = TimeSource::Recorded;
    std::shared_ptr<const Repaired> state; ///< Null where the model's own will do.
};

/// Gives times to an input that has none, and makes each operator last as long as all that it calls. O(n) for such an
/// input, and O(1) for a pair.
DrawnTimes findDrawnTimes(const Model& model, const Progress& progress);

} // namespace tracemend
