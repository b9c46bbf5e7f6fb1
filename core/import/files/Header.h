#pragma once

#include "core/base/Json.h"

namespace tracemend {

/// Like parseMended(), for fields that identify something: a pid or a rank that a tool saved as 12.0 is 12 again.
Json parseHeader(std::string_view text);

} // namespace tracemend
