#pragma once

#include "core/repair/Actions.h"
#include "tests/core/support/Et.h"

namespace tracemend::test {

/// Draws the predicted run of a job. Lists each edge that it breaks, and each collective that it ends on one rank
/// before it has begun on another.
Strings findFaultsOfPrediction(const std::string& job, const action::Scale& scale);

} // namespace tracemend::test
