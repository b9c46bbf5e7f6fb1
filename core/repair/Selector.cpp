#include "core/repair/Selector.h"

#include "core/base/Limits.h"
#include "core/base/Numbers.h"
#include "core/base/Text.h"

#include <fmt/format.h>

namespace tracemend {

Selector Selector::parse(std::string_view text)
{
    Selector selector{validUtf8(text)};
    if (const std::size_t at = text.rfind('@'); at != npos) {
        const std::string_view ranks = text.substr(at + 1);
        const std::size_t dash = ranks.find('-');
        const auto first = parseInteger(ranks.substr(0, dash));
        const auto last = dash == npos ? first : parseInteger(ranks.substr(dash + 1));
        if (first && last && (*first > *last || *last > limits::ranks))
            throw Failure(fmt::format("\"{}\" is no range of ranks", printable(ranks)));
        if (first && last)
            selector = {validUtf8(text.substr(0, at)), std::pair(static_cast<int>(*first), static_cast<int>(*last))};
    }
    if (selector.pattern.empty())
        throw Failure("the pattern is empty; \"*\" matches every name");
    return selector;
}

std::string Selector::patternOf(std::string_view name)
{
    std::string pattern;
    for (const char c : name) {
        if (contains("*?[\\", {&c, 1}))
            pattern += '\\';
        pattern += c;
    }
    return pattern;
}

std::string Selector::text() const
{
    if (!ranks)
        return pattern;
    if (ranks->first == ranks->second)
        return fmt::format("{}@{}", pattern, ranks->first);
    return fmt::format("{}@{}-{}", pattern, ranks->first, ranks->second);
}

} // namespace tracemend
