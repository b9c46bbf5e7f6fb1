#pragma once

#include "core/base/Types.h"

#include <string>
#include <string_view>
#include <vector>

namespace tracemend {

/// "1,672"
std::string grouped(std::uint64_t number);
/// "1 kernel", "64 kernels"
std::string counted(std::uint64_t number, std::string_view noun);
/// "0-3, 6", for ascending numbers.
std::string rangesText(const std::vector<int>& numbers);

/// "7.64 ms"
std::string durationText(Nanos duration);
/// "+7.64 ms", or nothing for 0.
std::string changeText(Nanos change);
/// Exact microseconds, as traces write them: "12.345"
std::string microsText(Nanos time);

} // namespace tracemend
