#include "core/base/Format.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tracemend {

std::string grouped(std::uint64_t number)
{
    return fmt::format("{}", fmt::group_digits(number));
}

std::string counted(std::uint64_t number, std::string_view noun)
{
    if (number != 1 && noun.ends_with("cy"))
        return fmt::format("{} {}ies", grouped(number), noun.substr(0, noun.size() - 1));
    const bool sibilant = noun.ends_with('s') || noun.ends_with("ch");
    return fmt::format("{} {}{}", grouped(number), noun, number == 1 ? "" : sibilant ? "es" : "s");
}

std::string rangesText(const std::vector<int>& numbers)
{
    constexpr std::size_t mostRanges = 6;
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
        if (ranges.size() == mostRanges)
            return fmt::format("{} and more", fmt::join(ranges, ", "));
        while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1)
            ++last;
        ranges.push_back(last > first ? fmt::format("{}-{}", numbers[first], numbers[last])
                                      : std::to_string(numbers[first]));
    }
    return fmt::format("{}", fmt::join(ranges, ", "));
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

std::string changeText(Nanos change)
{
    return change == 0 ? "" : (change < 0 ? "-" : "+") + durationText(std::abs(change));
}

} // namespace tracemend
