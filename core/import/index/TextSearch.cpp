#include "core/import/index/TextSearch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#ifdef __x86_64__
#include <emmintrin.h>
#endif

namespace tracemend {
namespace {

using Narrow = std::uint8_t __attribute__((vector_size(16)));
using Wide = std::uint8_t __attribute__((vector_size(32)));

/// So many hashes stay in registers during a pass over the text.
constexpr std::size_t groupSize = 8;
constexpr std::size_t stride = 64;

/// One byte stands for three characters, so that one comparison tests them all.
template <typename Bytes>
[[gnu::always_inline]] inline void hash(const char* text, Bytes& result)
{
    Bytes first{};
    Bytes middle{};
    Bytes last{};
    std::memcpy(&first, text, sizeof first);
    std::memcpy(&middle, text + 1, sizeof middle);
    std::memcpy(&last, text + 2, sizeof last);
    const auto later = static_cast<Bytes>(middle + last + last);
    result = static_cast<Bytes>(first + later + later + last);
}

/// A bit for each of 16 bytes, which are all ones or all zeros.
[[gnu::always_inline]] inline std::uint64_t bitsOf(const char* matches)
{
#ifdef __x86_64__
    return static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(matches))));
#else
    static_assert(std::endian::native == std::endian::little);
    const auto pack = [](std::uint64_t word) { return (word & 0x8040'2010'0804'0201) * 0x0101'0101'0101'0101 >> 56; };
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), matches, sizeof words);
    return pack(words[0]) | pack(words[1]) << 8;
#endif
}

/// A bit for each of the first bytes of a text that is a quote before characters with one of the hashes.
template <typename Bytes>
[[gnu::always_inline]] inline std::uint64_t findCandidates(const char* text, const std::array<Bytes, groupSize>& hashes)
{
    Bytes following{};
    hash(text + 1, following);
    decltype(following == 0) matches{};
#pragma GCC unroll 8
    for (const Bytes& wanted : hashes)
        matches |= following == wanted;
    Bytes first{};
    std::memcpy(&first, text, sizeof first);
    matches &= first == '"';
    std::uint64_t bits = 0;
#pragma GCC unroll 2
    for (std::size_t at = 0; at < sizeof matches; at += 16)
        bits |= bitsOf(reinterpret_cast<const char*>(&matches) + at) << at;
    return bits;
}

/// Writes the offsets of the candidates for one group of hashes, and returns their end.
template <typename Bytes>
[[gnu::always_inline]] inline std::uint32_t* findGroup(std::string_view text, const std::uint8_t* group,
                                                       std::uint32_t* out)
{
    std::array<Bytes, groupSize> hashes{};
    for (std::size_t at = 0; at < groupSize; ++at)
        hashes[at] += group[at];
    for (std::size_t offset = 0; offset < text.size(); offset += stride) {
        std::uint64_t bits = 0;
#pragma GCC unroll 4
        for (std::size_t at = 0; at < stride; at += sizeof(Bytes))
            bits |= findCandidates(text.data() + offset + at, hashes) << at;

        // Writing a few offsets whether or not they exist is quicker than a branch that cannot be foreseen.
        std::uint32_t* const end = out + std::popcount(bits);
        do {
#pragma GCC unroll 3
            for (int written = 0; written < 3; ++written) {
                *out++ = static_cast<std::uint32_t>(offset) + static_cast<std::uint32_t>(std::countr_zero(bits));
                bits &= bits - 1;
            }
        } while (out < end);
        out = end;
    }
    return out;
}

#ifdef __x86_64__
[[gnu::target("avx2,bmi,popcnt")]] std::uint32_t* findGroupWithAvx2(std::string_view text, const std::uint8_t* group,
                                                                    std::uint32_t* out)
{
    return findGroup<Wide>(text, group, out);
}
#endif

std::uint32_t* findGroupQuickly(std::string_view text, const std::uint8_t* group, std::uint32_t* out)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return findGroupWithAvx2(text, group, out);
#endif
    return findGroup<Narrow>(text, group, out);
}

} // namespace

StringFinder::StringFinder(std::span<const std::string_view> beginnings)
{
    for (const std::string_view text : beginnings) {
        std::uint8_t value = 0;
        hash(text.data(), value);
        if (std::ranges::count(m_hashes, value) == 0)
            m_hashes.push_back(value);
    }
    while (m_hashes.size() % groupSize != 0)
        m_hashes.push_back(m_hashes.back());
}

std::span<const std::uint32_t> StringFinder::find(std::string_view text, std::vector<std::uint32_t>& storage) const
{
    storage.resize(std::max(storage.size(), text.size() + 2 * stride));
    std::uint32_t* const begin = storage.data();
    std::uint32_t* end = begin;
    for (std::size_t group = 0; group < m_hashes.size(); group += groupSize) {
        std::uint32_t* const middle = end;
        end = findGroupQuickly(text, &m_hashes[group], middle);
        std::inplace_merge(begin, middle, end);
    }
    return {begin, std::lower_bound(begin, end, text.size())};
}

} // namespace tracemend
