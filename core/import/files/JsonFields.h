#pragma once

#include "core/base/JsonText.h"
#include "core/base/Numbers.h"
#include "core/base/Text.h"

#include <simdjson.h>

#include <algorithm>
#include <cstring>

/// Reading the fields of a record with simdjson's forward-only parser. Each function throws simdjson_error on
/// damage, which sends the record to the mender.
namespace tracemend::fields {

using Value = simdjson::ondemand::value;
using Object = simdjson::ondemand::object;
using Key = simdjson::ondemand::raw_json_string;
using Type = simdjson::ondemand::json_type;

[[noreturn]] inline void reject()
{
    throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
}

/// Compares in place, which the padding behind every buffer makes safe.
template <std::size_t Size>
inline bool is(Key key, const char (&name)[Size])
{
    static_assert(Size <= simdjson::SIMDJSON_PADDING);
    return std::memcmp(key.raw(), name, Size - 1) == 0 && key.raw()[Size - 1] == '"';
}

/// A key up to its first quote, escaped or not.
inline std::string_view keyText(Key key)
{
    const char* end = key.raw();
    while (*end != '"')
        ++end;
    return {key.raw(), end};
}

/// Calls `visit(key, value)` for each member. A value that `visit` does not read is skipped unchecked.
template <typename Visit>
inline void forEach(Object object, Visit visit)
{
    for (simdjson::ondemand::field field : object)
        visit(field.key(), field.value());
}

/// Checks an object or array to its end.
void checkContainer(Value& value, std::size_t depth);

inline bool isPlainNumber(std::string_view token)
{
    return (token[0] != '0' || token.size() == 1) &&
           std::ranges::all_of(token, [](char c) { return c >= '0' && c <= '9'; });
}

/// The text of a number or string, less its quotes and with its escapes. A container is checked, and gives nothing.
[[gnu::always_inline]] inline std::string_view scalar(Value& value, std::size_t depth = 1)
{
    std::string_view token = value.raw_json_token();
    if (token[0] == '{' || token[0] == '[') {
        checkContainer(value, depth);
        return {};
    }
    // simdjson takes a string before a colon for a key, and would skip past the end of the text.
    if (*(token.data() + token.size()) == ':')
        reject();
    token = trimEnd(token);
    if (token[0] != '"') {
        if (!isPlainNumber(token) && !isJsonScalar(token))
            reject();
        return token;
    }
    token = token.substr(1, token.size() - 2);
    if (token.find('\\') != std::string_view::npos && !isJsonStringContent(token))
        reject();
    return token;
}

inline void check(Value& value)
{
    scalar(value);
}

inline bool isObject(Value& value)
{
    return value.raw_json_token()[0] == '{';
}

inline bool isArray(Value& value)
{
    return value.raw_json_token()[0] == '[';
}

inline std::uint64_t id(Value& value)
{
    return parseInteger(scalar(value)).value_or(noId);
}

inline Nanos time(Value& value)
{
    return parseMicros(scalar(value)).value_or(noTime);
}

/// The whole text of any value, unchecked.
[[gnu::always_inline]] inline std::string_view raw(Value& value)
{
    if (isArray(value))
        return trimEnd(value.get_array().value().raw_json());
    if (isObject(value))
        return trimEnd(value.get_object().value().raw_json());
    return trimEnd(value.raw_json_token());
}

} // namespace tracemend::fields
