#pragma once

#include "core/target/Simulation.h"

namespace tracemend {

/// A `simulator-mismatch` with its cause, if the simulator's time is far from the one that is expected.
std::optional<Problem> checkSimulatedTime(const Simulation& simulation, const World& world, const JobPlan& plan,
                                          Nanos simulated, Nanos expected, const Progress& progress);

/// An `uncertain-hardware`, if some speed that matters is a default.
std::optional<Problem> checkHardware(const Hardware& hardware);

} // namespace tracemend
