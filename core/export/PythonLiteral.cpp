#include "core/export/PythonLiteral.h"

#include "core/base/Text.h"
#include "core/io/JsonText.h"

#include <fmt/format.h>

#include <charconv>

namespace tracemend {
namespace {

void appendString(std::string& out, std::string_view content)
{
    const auto isPlain = [](char c) { return c >= ' ' && c <= '~' && c != '\\' && c != '\''; };
    if (std::ranges::all_of(content, isPlain)) {
        ((out += '\'') += content) += '\'';
        return;
    }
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

} // namespace

void appendPythonLiteral(std::string& out, std::string_view json)
{
    for (std::size_t at = 0; at < json.size();) {
        const char c = json[at];
        std::size_t length = 1;
        if (c == '"') {
            length = std::max<std::size_t>(stringLength(json.substr(at)), 2);
            appendString(out, json.substr(at + 1, length - 2));
        } else if (c == '-' || (c >= '0' && c <= '9')) {
            bool whole = true;
            for (; at + length < json.size(); ++length) {
                const char next = json[at + length];
                if (next == '.' || next == 'e' || next == 'E' || next == '+' || next == '-')
                    whole = false;
                else if (next < '0' || next > '9')
                    break;
            }
            if (whole)
                out += json.substr(at, length);
            else
                appendFloat(out, json.substr(at, length));
        } else if (c == 't' || c == 'f' || c == 'n') {
            out += c == 't' ? "True" : c == 'f' ? "False" : "None";
            length = c == 'f' ? 5 : 4;
        } else if (!isSpace(c)) {
            out += c;
            if (c == ',' || c == ':')
                out += ' ';
        }
        at += length;
    }
}

} // namespace tracemend
