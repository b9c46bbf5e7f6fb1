#pragma once

#include "core/base/Types.h"

/// What an input may not exceed. Each is far above any real trace; docs/inputs.md states them.
namespace tracemend::limits {

inline constexpr std::size_t nesting = 128;
inline constexpr std::size_t recordBytes = RecordRef::maxSize;
inline constexpr std::uint64_t fileBytes = RecordRef::maxOffset;
/// Real traces inflate 10 to 35 times. The ratio applies once a file has inflated to `inflatedFreely`.
inline constexpr std::uint64_t inflationRatio = 250;
inline constexpr std::uint64_t inflatedFreely = std::uint64_t{256} << 20;
inline constexpr std::int64_t ranks = 1 << 20;

} // namespace tracemend::limits
