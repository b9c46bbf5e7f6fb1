#pragma once

#include <cstdint>
#include <string_view>

namespace tracemend {

/// The bytes of one element, for PyTorch's scalar types and for their C++ names. 0 if unknown.
std::int64_t elementSize(std::string_view type);

} // namespace tracemend
