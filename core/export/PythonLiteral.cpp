#include "core/export/PythonLiteral.h"

#include "core/base/JsonText.h"
#include "core/base/Text.h"

#include <fmt/format.h>

#include <charconv>
#include <cstring>

namespace tracemend {
namespace {

void appendString(std::string& out, std::string_view content)
{
    const std::string text = unescapeJson(content);
    const char quote = contains(text, "'") && !contains(text, "\"") ? '"' : '\'';
    std::string escaped;
    for (const char c : text) {
        if (c == quote || c == '\\' || c == '\r')
            escaped += '\\';
        escaped += c == '\r' ? 'r' : c;
    }
    ((out += quote) += printable(escaped)) += quote;
}

void appendFloat(std::string& out, std::string_view token)
{
    double value = 0;
    if (std::from_chars(token.data(), token.data() + token.size(), value).ec != std::errc()) {
        out += token;
        return;
    }
    const std::string text = fmt::format("{}", value);
    out += text;
    if (text.find_first_of(".en") == std::string::npos)
        out += ".0";
}

/// Appends the string, number or word that a text begins with, and returns its length.
std::size_t appendRareValue(std::string& out, std::string_view json)
{
    if (json[0] == '"') {
        const std::size_t length = std::max<std::size_t>(stringLength(json), 2);
        appendString(out, json.substr(1, length - 2));
        return std::min(length, json.size());
    }
    for (const auto& [word, python] :
         {std::pair("true", "True"), std::pair("false", "False"), std::pair("null", "None")}) {
        if (json[0] == word[0]) {
            out += python;
            return std::min(std::strlen(word), json.size());
        }
    }
    const std::size_t length = std::min(json.find_first_not_of("0123456789.eE+-", 1), json.size());
    const std::string_view number = json.substr(0, length);
    if (number.find_first_of(".eE") == std::string_view::npos)
        out += number;
    else
        appendFloat(out, number);
    return length;
}

bool isPlainLetter(char c)
{
    return c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"';
}

/// Nearly all of a literal is brackets, whole numbers and plain strings. This appends those up to the first other
/// value, and returns how much of the text that was.
std::size_t appendPlainStart(std::string& out, std::string_view json)
{
    char buffer[1024];
    const char* const end = json.data() + std::min(json.size(), sizeof buffer / 2);
    const char* from = json.data();
    char* to = buffer;
    while (from != end) {
        const char c = *from;
        const char* next = from + 1;
        if (c == '"') {
            next = std::find_if_not(next, end, [](char letter) { return isPlainLetter(letter); });
            if (next == end || *next != '"')
                break;
            *to++ = '\'';
            to = std::copy(from + 1, next++, to);
            *to++ = '\'';
        } else if (c == '-' || (c >= '0' && c <= '9')) {
            char* digit = to;
            for (*digit++ = c; next != end && *next >= '0' && *next <= '9'; ++next)
                *digit++ = *next;
            if (next == end || *next == '.' || *next == 'e' || *next == 'E')
                break;
            to = digit;
        } else if (c == 't' || c == 'f' || c == 'n') {
            break;
        } else if (!isSpace(c)) {
            *to++ = c;
            if (c == ',' || c == ':')
                *to++ = ' ';
        }
        from = next;
    }
    out.append(buffer, static_cast<std::size_t>(to - buffer));
    return static_cast<std::size_t>(from - json.data());
}

} // namespace

void appendPythonLiteral(std::string& out, std::string_view json)
{
    while (!json.empty()) {
        const std::size_t plain = appendPlainStart(out, json);
        json.remove_prefix(plain > 0 ? plain : appendRareValue(out, json));
    }
}

const std::string& KnownLiterals::find(TextMap<std::string>& known, std::string_view json, bool areWholeNumbers)
{
    if (const auto found = known.find(json); found != known.end())
        return found->second;
    constexpr std::size_t mostKnown = 1024;
    if (known.size() >= mostKnown || json.size() > 4096)
        known.clear();
    std::string& literal = known[std::string(json)];
    appendPythonLiteral(literal, json);
    for (std::size_t at = 0; areWholeNumbers && (at = literal.find(".0", at)) != npos;)
        literal.erase(at, 2);
    return literal;
}

} // namespace tracemend
