#include "core/repair/JsonValues.h"

#include <fmt/format.h>

namespace tracemend {

namespace saved {

void refuse(const std::string& key, const Json& value)
{
    throw Failure(fmt::format("\"{}\" cannot be {}", printable(key), shortened(jsonText(value))));
}

std::int64_t number(const std::string& key, const Json& value, std::int64_t lowest, std::int64_t highest)
{
    const bool fits = value.is_number_integer() && (!value.is_number_unsigned() ||
                                                    value.get<std::uint64_t>() <= static_cast<std::uint64_t>(highest));
    if (!fits || value.get<std::int64_t>() < lowest || value.get<std::int64_t>() > highest)
        refuse(key, value);
    return value.get<std::int64_t>();
}

std::string string(const std::string& key, const Json& value)
{
    if (!value.is_string())
        refuse(key, value);
    return value.get<std::string>();
}

const Json& array(std::string_view key, const Json& value, std::size_t size)
{
    if (!value.is_array() || (size != 0 && value.size() != size))
        refuse(std::string(key), value);
    return value;
}

} // namespace saved

} // namespace tracemend
