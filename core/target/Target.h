#pragma once

#include <cstdint>

namespace tracemend {

/// Who will read an export.
enum class Target : std::uint8_t { Chakra, AstraSim };

} // namespace tracemend
