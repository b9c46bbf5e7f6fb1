#include "tests/fuzz/Readers.h"

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>

extern const char* const fuzzedReader;
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

namespace {

struct Span {
    std::size_t at = 0;
    std::size_t size = 0;
};

/// The first value that begins with one of `openers` behind a colon, from a random place on.
Span findValue(const std::string& text, std::string_view openers, std::minstd_rand& random)
{
    for (std::size_t colon = text.find(':', random() % text.size()); colon != std::string::npos;
         colon = text.find(':', colon + 1)) {
        if (const std::size_t end = text.find_first_of(",}\n", colon);
            end != std::string::npos && openers.find(text[colon + 1]) != std::string_view::npos)
            return {colon + 1, end - colon - 1};
    }
    return {};
}

Span findLine(const std::string& text, std::minstd_rand& random)
{
    const std::size_t begin = text.find('\n', random() % text.size());
    const std::size_t end = begin == std::string::npos ? begin : text.find('\n', begin + 1);
    return end == std::string::npos ? Span() : Span{begin, end - begin};
}

/// Changes what the JSON says and keeps it sound, which changing bytes seldom does. The seeds have a record a line.
bool mutateMeaning(std::string& text, std::minstd_rand& random)
{
    constexpr std::string_view extremes[] = {
        "0",  "1",    "-1",   "2147483648", "4294967295",           "999999999999",        "3999999999999999",
        "[]", "null", "\"\"", "1e300",      "18446744073709551615", "9223372036854775807", "-9223372036854775808"};
    const auto choice = random() % 6;
    const std::string_view openers = choice == 0 ? "\"" : "-0123456789n";
    const auto pick = [&] { return choice < 4 ? findValue(text, openers, random) : findLine(text, random); };
    const Span target = pick();
    const Span other = pick();
    if (target.size == 0 || other.size == 0)
        return false;
    if (choice == 1)
        text.replace(target.at, target.size, extremes[random() % std::size(extremes)]);
    else if (choice == 4)
        text.erase(target.at, target.size);
    else
        text.replace(target.at, choice == 5 ? 0 : target.size, text.substr(other.at, other.size));
    return true;
}

} // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize, unsigned seed)
{
    std::minstd_rand random(seed);
    std::string text(data, data + size);
    if (!text.starts_with('{') || random() % 2 == 0 || !mutateMeaning(text, random) || text.size() > maxSize)
        return LLVMFuzzerMutate(data, size, maxSize);
    std::ranges::copy(text, data);
    return text.size();
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    tracemend::fuzz::feed(fuzzedReader, {reinterpret_cast<const char*>(data), size});
    return 0;
}
