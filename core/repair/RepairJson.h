#pragma once

#include "core/repair/Repair.h"

namespace tracemend {

/// A repair as it stands in the repairs file.
Json repairToJson(const Repair& repair);
/// Throws Failure for an unknown kind, an unknown field or a wrong value. A repair whose fields are known but do not
/// fit its kind becomes action::Unusable.
Repair repairFromJson(const Json& json);

} // namespace tracemend
