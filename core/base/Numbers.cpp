#include "core/base/Numbers.h"

#include <charconv>

namespace tracemend {
namespace {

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
