#include "core/import/index/TextSearch.h"

#include <array>
#include <bit>
#include <bitset>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace tracemend {
namespace {

/// One byte stands for three characters, so that one comparison tests them all.
template <typename Bytes>
Bytes hashOf(Bytes first, Bytes middle, Bytes last)
{
    const auto later = static_cast<Bytes>(middle + last + last);
    return static_cast<Bytes>(first + later + later + last);
}

template <typename Value>
Value load(const void* bytes)
{
    Value value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

/// A bit for each of 16 bytes, which are all ones or all zeros.
std::uint64_t bitsOf(const void* matches)
{
#ifdef __SSE2__
    return static_cast<std::uint64_t>(_mm_movemask_epi8(load<__m128i>(matches)));
#else
    static_assert(std::endian::native == std::endian::little);
    const auto pack = [](std::uint64_t word) { return (word & 0x8040'2010'0804'0201) * 0x0101'0101'0101'0101 >> 56; };
    const auto words = load<std::array<std::uint64_t, 2>>(matches);
    return pack(words[0]) | pack(words[1]) << 8;
#endif
}

} // namespace

StringFinder::StringFinder(std::span<const std::string_view> beginnings)
{
    std::bitset<256> known;
    for (const std::string_view text : beginnings) {

        const std::uint8_t hash = hashOf(load<std::uint8_t>(text.data()), load<std::uint8_t>(text.data() + 1),
                                         load<std::uint8_t>(text.data() + 2));
        if (!known[hash])
            m_hashes.push_back(Bytes{} + hash);
        known[hash] = true;
    }
}

[[gnu::always_inline]] inline std::uint64_t StringFinder::findCandidates(const char* text) const
{
    const Bytes low = hashOf(load<Bytes>(text + 1), load<Bytes>(text + 2), load<Bytes>(text + 3));
    const Bytes high = hashOf(load<Bytes>(text + 17), load<Bytes>(text + 18), load<Bytes>(text + 19));
    decltype(low == high) lowMatches{};
    decltype(low == high) highMatches{};
#pragma GCC unroll 4
    for (const Bytes& hash : m_hashes) {
        lowMatches |= low == hash;
        highMatches |= high == hash;
    }
    lowMatches &= load<Bytes>(text) == '"';
    highMatches &= load<Bytes>(text + 16) == '"';
    return bitsOf(&lowMatches) | bitsOf(&highMatches) << 16;
}

void StringFinder::find(std::string_view text, std::vector<std::uint32_t>& quotes) const
{
    quotes.clear();
    for (std::size_t offset = 0; offset < text.size(); offset += 64) {
        const char* const begin = text.data() + offset;
        std::uint64_t bits = findCandidates(begin);
        if (offset + 32 < text.size())
            bits |= findCandidates(begin + 32) << 32;
        for (; bits != 0; bits &= bits - 1) {
            const std::size_t quote = offset + static_cast<std::size_t>(std::countr_zero(bits));
            if (quote < text.size())
                quotes.push_back(static_cast<std::uint32_t>(quote));
        }
    }
}

} // namespace tracemend
