#pragma once

#include "core/repair/Repaired.h"

namespace tracemend {

/// False if nothing matches on this rank.
bool applyScale(Repaired& state, const action::Scale& scale);

/// Gives each scaled op whose transfer is known its recorded waiting again.
void scaleOnlyTransfers(Repaired& state, const TransferTimes& transfers);

} // namespace tracemend
