#pragma once

#include <nlohmann/json_fwd.hpp>

namespace tracemend {

/// Headers name the type through this file. Only sources that work with JSON include Json.h, which is slow to compile.
using Json = nlohmann::ordered_json;

} // namespace tracemend
