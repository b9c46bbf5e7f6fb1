#pragma once

#include "core/base/Types.h"

#include <optional>
#include <string_view>

namespace tracemend {

/// Reads decimal microseconds without passing through a double. Nothing if it is no number, or beyond maxTime.
std::optional<Nanos> parseMicros(std::string_view text);
/// A whole number. Negative ones wrap, so that every 64-bit id, signed or not, has one spelling.
std::optional<std::uint64_t> parseInteger(std::string_view text);

} // namespace tracemend
