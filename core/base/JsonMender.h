#pragma once

#include "core/base/Json.h"

#include <functional>
#include <string>
#include <string_view>

namespace tracemend {

/// Valid JSON made from what PyTorch's and Kineto's writers produce when they do not escape or check.
struct Mended {
    std::string json;         ///< Valid, with open brackets closed, whenever `consumed` is not 0.
    std::size_t consumed = 0; ///< How much of the text belongs to the value.
    bool complete = false;    ///< Whether the value closed by itself.
    bool tooDeep = false;
    std::string faults; ///< What was mended, in words; empty for sound JSON.
};

/// Mends the object or array that `text` begins with, in one pass with bounded look-ahead.
Mended mendJson(std::string_view text);

/// Calls `visit` for each key of the object that `text` begins with, until it returns true; returns whether it did.
bool anyKey(std::string_view text, const std::function<bool(std::string_view)>& visit);

/// Parses JSON, mending it if need be. Null if nothing can be made of it.
Json parseMended(std::string_view text);

} // namespace tracemend
