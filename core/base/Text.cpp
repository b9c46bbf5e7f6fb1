#include "core/base/Text.h"

#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fnmatch.h>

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

bool isDigit(char c)
{
    return c >= '0' && c <= '9';
}

std::optional<Nanos> parseMicrosWithExponent(std::string_view text)
{
    long double micros = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), micros);
    if (error != std::errc() || end != text.data() + text.size() || !(std::abs(micros * microsecond) < maxTime))
        return std::nullopt;
    return std::llround(micros * microsecond);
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
    const auto byte = [text](std::size_t at) { return static_cast<unsigned char>(text[at]); };
    const unsigned lead = byte(0);
    if (lead < 0x80)
        return 1;
    const std::size_t length = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (length == 0 || text.size() < length)
        return 0;
    for (std::size_t at = 1; at < length; ++at) {
        if ((byte(at) & 0xC0) != 0x80)
            return 0;
    }
    const bool overlong = (lead == 0xE0 && byte(1) < 0xA0) || (lead == 0xF0 && byte(1) < 0x90);
    const bool noCharacter = (lead == 0xED && byte(1) > 0x9F) || (lead == 0xF4 && byte(1) > 0x8F);
    return overlong || noCharacter ? 0 : length;
}

std::string validUtf8(std::string_view text)
{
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

std::string grouped(std::uint64_t number)
{
    std::string digits = std::to_string(number);
    for (std::size_t at = digits.size(); at > 3; at -= 3)
        digits.insert(at - 3, 1, ',');
    return digits;
}

std::string counted(std::uint64_t number, std::string_view noun)
{
    if (number != 1 && noun.ends_with("cy"))
        return fmt::format("{} {}ies", grouped(number), noun.substr(0, noun.size() - 1));
    const bool sibilant = noun.ends_with('s') || noun.ends_with("ch");
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : sibilant ? "es" : "s");
}

std::string durationText(Nanos duration)
{
    const auto in = [duration](Nanos unit) { return static_cast<double>(duration) / static_cast<double>(unit); };
    const Nanos size = std::abs(duration);
    if (size >= 1000 * second)
        return fmt::format("{:.0f} s", in(second));
    if (size >= second)
        return fmt::format("{:.4g} s", in(second));
    if (size >= millisecond)
        return fmt::format("{:.4g} ms", in(millisecond));
    return fmt::format("{:.4g} \u00B5s", in(microsecond));
}

std::string microsText(Nanos time)
{
    const Nanos size = std::abs(time);
    const char* sign = time < 0 ? "-" : "";
    if (size % microsecond == 0)
        return fmt::format("{}{}", sign, size / microsecond);
    return fmt::format("{}{}.{:03}", sign, size / microsecond, size % microsecond);
}

std::optional<Nanos> parseMicros(std::string_view text)
{
    const bool negative = text.starts_with('-');
    const std::size_t firstDigit = negative ? 1 : 0;
    std::size_t at = firstDigit;
    Nanos value = 0;
    for (; at < text.size() && isDigit(text[at]); ++at) {
        value = value * 10 + (text[at] - '0');
        if (value >= maxTime / microsecond)
            return parseMicrosWithExponent(text);
    }
    if (at == firstDigit)
        return std::nullopt;
    value *= microsecond;
    if (at < text.size() && text[at] == '.') {
        // A fourth decimal rounds, since a tool that went through doubles writes 1.001 as 1.00099999.
        Nanos tenths = 0;
        for (Nanos scale = 1000; ++at < text.size() && isDigit(text[at]); scale /= 10)
            tenths += scale * (text[at] - '0');
        value += (tenths + 5) / 10;
    }
    if (at != text.size())
        return parseMicrosWithExponent(text);
    return negative ? -value : value;
}

std::optional<std::uint64_t> parseInteger(std::string_view text)
{
    // Most are a few plain digits, which cannot overflow.
    std::uint64_t plain = 0;
    std::size_t digits = 0;
    for (; digits < text.size() && isDigit(text[digits]); ++digits)
        plain = plain * 10 + static_cast<unsigned>(text[digits] - '0');
    if (digits == text.size() && digits > 0 && digits <= std::numeric_limits<std::uint64_t>::digits10)
        return plain;

    const bool negative = text.starts_with('-');
    if (text.ends_with(".0"))
        text.remove_suffix(2);
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data() + (negative ? 1 : 0), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return negative ? 0 - value : value;
}

} // namespace tracemend
