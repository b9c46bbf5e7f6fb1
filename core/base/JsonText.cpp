#include "core/base/JsonText.h"

#include "core/base/Json.h"
#include "core/base/Limits.h"
#include "core/base/Text.h"

#include <charconv>

namespace tracemend {
namespace {

constexpr std::string_view escapeLetters = "\"\\/bfnrt";

/// The code of the `\uXXXX` that `text` begins with.
std::optional<unsigned> unicodeEscape(std::string_view text)
{
    unsigned code = 0;
    if (text.size() < 6 || !text.starts_with("\\u") ||
        std::from_chars(text.data() + 2, text.data() + 6, code, 16).ptr != text.data() + 6)
        return std::nullopt;
    return code;
}

/// The byte that the newest observer wrote as `\uffffffXX`, through a signed char.
std::optional<char> signExtendedByte(std::string_view text)
{
    unsigned byte = 0;
    if (text.size() < 10 || !text.starts_with("\\uffffff") ||
        std::from_chars(text.data() + 8, text.data() + 10, byte, 16).ptr != text.data() + 10 || byte < 0x80)
        return std::nullopt;
    return static_cast<char>(byte);
}

} // namespace

std::size_t stringLength(std::string_view text)
{
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == '"')
            return at + 1;
        if (text[at] == '\\')
            ++at;
    }
    return 0;
}

std::size_t containerLength(std::string_view text)
{
    std::size_t depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        if (c == '"') {
            const std::size_t length = stringLength(text.substr(at));
            if (length == 0)
                return 0;
            at += length - 1;
        } else if (c == '{' || c == '[') {
            if (++depth > limits::nesting)
                return 0;
        } else if ((c == '}' || c == ']') && depth-- <= 1) {
            return at + 1;
        }
    }
    return 0;
}

bool isShallow(std::string_view text)
{
    return text.find_first_of("{[") == std::string_view::npos || containerLength(text) != 0;
}

bool isJsonScalar(std::string_view token)
{
    std::size_t at = 0;
    const auto take = [&](char c) { return at < token.size() && token[at] == c && ++at; };
    const auto digits = [&] {
        const std::size_t first = at;
        while (at < token.size() && token[at] >= '0' && token[at] <= '9')
            ++at;
        return at > first;
    };
    take('-');
    if (!take('0') && !digits())
        return token == "true" || token == "false" || token == "null";
    if (at == token.size())
        return true;
    if (take('.') && !digits())
        return false;
    if (take('e') || take('E')) {
        if (!take('+'))
            take('-');
        if (!digits())
            return false;
    }
    return at == token.size();
}

bool isJsonStringContent(std::string_view content)
{
    while (!content.empty()) {
        std::size_t length = characterLength(content);
        if (content[0] == '\\')
            length = unicodeEscape(content)                                                ? 6
                     : content.size() > 1 && contains(escapeLetters, content.substr(1, 1)) ? 2
                                                                                           : 0;
        if (length == 0 || content[0] == '"' || static_cast<unsigned char>(content[0]) < 0x20)
            return false;
        content.remove_prefix(length);
    }
    return true;
}

std::string unescapeJson(std::string_view content)
{
    if (!contains(content, "\\"))
        return validUtf8(content);

    // Two things that traces hold are no JSON string: a sign-extended byte, and half of a surrogate pair.
    const auto isSurrogate = [](std::string_view text, unsigned first) {
        const unsigned code = unicodeEscape(text).value_or(0);
        return code >= first && code < first + 0x400;
    };
    std::string sound;
    while (!content.empty()) {
        std::size_t length = content[0] == '\\' ? 2 : 1;
        if (const auto byte = signExtendedByte(content)) {
            sound += *byte;
            length = 10;
        } else if (isSurrogate(content, 0xD800) && isSurrogate(content.substr(6), 0xDC00)) {
            length = 12;
            sound += content.substr(0, length);
        } else if (isSurrogate(content, 0xD800) || isSurrogate(content, 0xDC00)) {
            sound += "\uFFFD";
            length = 6;
        } else {
            sound += content.substr(0, length);
        }
        content.remove_prefix(std::min(length, content.size()));
    }
    return textOf(parseJson('"' + validUtf8(sound) + '"'));
}

} // namespace tracemend
