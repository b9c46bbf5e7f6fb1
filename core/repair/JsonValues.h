#pragma once

#include "core/base/Json.h"

namespace tracemend {

/// Strict reading of the values in a repairs file. Each function throws Failure, naming `key`, if the value is wrong.
namespace saved {

[[noreturn]] void refuse(const std::string& key, const Json& value);
std::int64_t number(const std::string& key, const Json& value, std::int64_t lowest, std::int64_t highest);
std::string string(const std::string& key, const Json& value);
/// Of any length, unless `size` is given.
const Json& array(std::string_view key, const Json& value, std::size_t size = 0);

} // namespace saved

} // namespace tracemend
