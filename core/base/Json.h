#pragma once

#include "core/base/JsonFwd.h"
#include "core/base/Numbers.h"
#include "core/base/Text.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace tracemend {

/// The member of an object, or null: absent members and wrong types are ordinary in traces.
inline const Json& member(const Json& object, const char* key)
{
    static const Json null;
    const auto found = object.find(key);
    return found == object.end() ? null : *found;
}

/// The element of an array, or null.
inline const Json& element(const Json& array, std::size_t index)
{
    static const Json null;
    return array.is_array() && index < array.size() ? array[index] : null;
}

/// A whole number, also where it is written as a string or as `32.0`.
inline std::optional<std::int64_t> integerOf(const Json& value)
{
    if (value.is_number_integer())
        return value.get<std::int64_t>();
    constexpr double exactUpTo = 0x1p53;
    if (const double real = value.is_number() ? value.get<double>() : 0.5;
        real == std::floor(real) && std::abs(real) <= exactUpTo)
        return static_cast<std::int64_t>(real);
    if (!value.is_string())
        return std::nullopt;
    const auto parsed = parseInteger(value.get_ref<const std::string&>());
    return parsed ? std::optional(static_cast<std::int64_t>(*parsed)) : std::nullopt;
}

/// With every control character escaped, also those that JSON allows, so that it is safe on a terminal.
std::string jsonText(const Json& value, int indent = -1);
/// Null if the text is not JSON. The caller bounds its depth.
Json parseJson(std::string_view text);

/// The line, counted from 1, in which a text stops being JSON. 0 if no line is to blame.
std::size_t lineOfSyntaxError(std::string_view text);

/// A string as it is, null as nothing, and anything else as JSON.
inline std::string textOf(const Json& value)
{
    return value.is_string() ? value.get<std::string>() : value.is_null() ? std::string() : jsonText(value);
}

} // namespace tracemend
