#pragma once

#include <string>
#include <string_view>

/// The lexical rules of JSON, for the places where a parser cannot be used: finding records and mending them.
namespace tracemend {

inline bool isSpace(char c)
{
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
}

inline std::size_t skipSpace(std::string_view text, std::size_t at)
{
    while (at < text.size() && isSpace(text[at]))
        ++at;
    return at;
}

inline std::string_view trimEnd(std::string_view text)
{
    while (!text.empty() && isSpace(text.back()))
        text.remove_suffix(1);
    return text;
}

/// The length, with both quotes, of the string that `text` begins with; 0 if it does not end.
std::size_t stringLength(std::string_view text);
/// The length of the object or array that `text` begins with; 0 if it does not end or is nested past the limit.
std::size_t containerLength(std::string_view text);
/// Whether the text is one container within the limit on nesting, or none at all.
bool isShallow(std::string_view text);

/// A number, true, false or null.
bool isJsonScalar(std::string_view token);
/// Whether the text is valid between two quotes.
bool isJsonStringContent(std::string_view content);
/// The text that valid string content stands for. Half a surrogate pair becomes U+FFFD.
std::string unescapeJson(std::string_view content);

} // namespace tracemend
