#include "core/base/JsonText.h"

#include "core/base/Limits.h"
#include "core/base/Text.h"

#include <fmt/format.h>

#include <charconv>

namespace tracemend {
namespace {

constexpr std::string_view escapeLetters = "\"\\/bfnrt";
constexpr std::string_view escapeMeanings = "\"\\/\b\f\n\r\t";

/// The code of the `\uXXXX` that `text` begins with.
std::optional<unsigned> unicodeEscape(std::string_view text)
{
    unsigned code = 0;
    if (text.size() < 6 || !text.starts_with("\\u") ||
        std::from_chars(text.data() + 2, text.data() + 6, code, 16).ptr != text.data() + 6)
        return std::nullopt;
    return code;
}

void appendUtf8(std::string& out, unsigned code)
{
    const unsigned trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    constexpr unsigned leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    out += static_cast<char>(leads[trailing] | code >> (6 * trailing));
    for (unsigned left = trailing; left-- > 0;)
        out += static_cast<char>(0x80 | (code >> (6 * left) & 0x3F));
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

void appendJsonString(std::string& out, std::string_view text)
{
    out += '"';
    for (const char c : text) {
        if (c == '"' || c == '\\')
            (out += '\\') += c;
        else if (static_cast<unsigned char>(c) < 0x20)
            out += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
        else
            out += c;
    }
    out += '"';
}

std::string unescapeJson(std::string_view content)
{
    std::string out;
    while (!content.empty()) {
        std::size_t length = 1;
        const std::size_t letter = content.size() > 1 ? escapeLetters.find(content[1]) : std::string_view::npos;
        if (const auto byte = signExtendedByte(content)) {
            out += *byte;
            length = 10;
        } else if (const auto code = unicodeEscape(content)) {
            const auto low = *code >> 10 == 0x36 ? unicodeEscape(content.substr(6)) : std::nullopt;
            const bool paired = low && *low >> 10 == 0x37;
            const bool surrogate = *code >> 11 == 0x1B;
            appendUtf8(out, paired ? 0x10000 + ((*code & 0x3FF) << 10 | (*low & 0x3FF)) : surrogate ? 0xFFFD : *code);
            length = paired ? 12 : 6;
        } else if (content[0] == '\\' && letter != std::string_view::npos) {
            out += escapeMeanings[letter];
            length = 2;
        } else {
            out += content[0];
        }
        content.remove_prefix(length);
    }
    return validUtf8(out);
}

} // namespace tracemend
