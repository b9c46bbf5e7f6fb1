#include "core/base/Text.h"

#include <fmt/format.h>

#include <bit>
#include <cctype>
#include <cstring>
#include <fnmatch.h>
#include <simdjson.h>

namespace tracemend {
namespace {

/// The code of a character that changes the direction of the text after it.
std::optional<unsigned> directionControl(std::string_view character)
{
    if (character.size() != 3 || character[0] != '\xE2')
        return std::nullopt;
    const unsigned code =
        0x2000U | (static_cast<unsigned>(character[1]) & 0x3FU) << 6 | (static_cast<unsigned>(character[2]) & 0x3FU);
    const bool isControl =
        code == 0x200E || code == 0x200F || (code >= 0x202A && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return isControl ? std::optional(code) : std::nullopt;
}

} // namespace

bool matches(std::string_view pattern, std::string_view text)
{
    return ::fnmatch(std::string(pattern).c_str(), std::string(text).c_str(), 0) == 0;
}

std::string lowerCase(std::string_view text)
{
    std::string result(text);
    for (char& c : result) {
        if (c >= 'A' && c <= 'Z')
            c = static_cast<char>(c - 'A' + 'a');
    }
    return result;
}

std::size_t characterLength(std::string_view text)
{
    const auto leadingOnes = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(text[0])));
    if (leadingOnes == 0)
        return 1;
    return leadingOnes <= text.size() && simdjson::validate_utf8(text.data(), leadingOnes) ? leadingOnes : 0;
}

std::string validUtf8(std::string_view text)
{
    if (simdjson::validate_utf8(text.data(), text.size()))
        return std::string(text);
    std::string result;
    while (!text.empty()) {
        const std::size_t length = characterLength(text);
        result += length ? text.substr(0, length) : "\uFFFD";
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string printable(std::string_view text)
{
    std::string result;
    while (!text.empty()) {
        const std::size_t length = characterLength(text);
        const auto lead = static_cast<unsigned char>(text[0]);
        if (lead == '\n')
            result += "\\n";
        else if (lead == '\t')
            result += "\\t";
        else if (length == 0 || lead < 0x20 || lead == 0x7F)
            result += fmt::format("\\x{:02x}", lead);
        else if (const auto control = directionControl(text.substr(0, length)))
            result += fmt::format("\\u{:04x}", *control);
        else if (lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0)
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[1]));
        else
            result += text.substr(0, length);
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return result;
}

std::string shortened(std::string_view text, std::size_t limit)
{
    if (text.size() <= limit)
        return printable(text);
    while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xC0) == 0x80)
        --limit;
    return printable(text.substr(0, limit)) + "\u2026";
}

std::string shellWord(std::string_view word)
{
    const auto isPlain = [](unsigned char c) { return std::isalnum(c) || (c != 0 && std::strchr("_./=:+-", c)); };
    if (!word.empty() && std::ranges::all_of(word, isPlain))
        return std::string(word);
    std::string quoted = "'";
    for (const char c : word)
        quoted += c == '\'' ? std::string(R"('\'')") : std::string(1, c);
    return quoted + "'";
}

std::string withoutNumbers(std::string text)
{
    std::erase_if(text, [](char c) { return (c >= '0' && c <= '9') || c == ','; });
    return text;
}

} // namespace tracemend
