#include "core/import/index/TextSearch.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tracemend {
namespace {

/// One byte stands for two characters, so that one comparison tests both.
template <typename Bytes>
[[gnu::always_inline]] inline void hashPair(const Bytes& first, const Bytes& second, Bytes& hash)
{
    hash = static_cast<Bytes>(first + second + second + second);
}

template <typename Bytes>
[[gnu::always_inline]] inline void findQuotes(std::string_view text, std::span<const std::uint8_t> hashes,
                                              std::vector<std::uint32_t>& quotes)
{
    static_assert(std::endian::native == std::endian::little);
    constexpr std::size_t mostHashes = 24;
    Bytes wanted[mostHashes] = {};
    for (std::size_t at = 0; at < hashes.size(); ++at)
        wanted[at] += hashes[at];

    for (std::size_t offset = 0; offset < text.size(); offset += sizeof(Bytes)) {
        Bytes here, first, second, hash;
        std::memcpy(&here, text.data() + offset, sizeof here);
        std::memcpy(&first, text.data() + offset + 1, sizeof first);
        std::memcpy(&second, text.data() + offset + 2, sizeof second);
        hashPair(first, second, hash);
        auto matches = hash == wanted[0];
        for (std::size_t at = 1; at < hashes.size(); ++at)
            matches |= hash == wanted[at];
        matches &= here == '"';

        std::uint64_t words[sizeof(Bytes) / 8];
        std::memcpy(words, &matches, sizeof words);
        for (std::size_t word = 0; word < std::size(words); ++word) {
            for (std::uint64_t bits = words[word] & 0x0101'0101'0101'0101; bits != 0; bits &= bits - 1)
                quotes.push_back(static_cast<std::uint32_t>(offset + 8 * word +
                                                            static_cast<std::size_t>(std::countr_zero(bits)) / 8));
        }
    }
}

using Bytes16 = std::uint8_t __attribute__((vector_size(16)));

} // namespace

StringFinder::StringFinder(std::span<const std::string_view> beginnings)
{
    for (const std::string_view text : beginnings) {
        std::uint8_t hash = 0;
        hashPair(static_cast<std::uint8_t>(text[0]), static_cast<std::uint8_t>(text[1]), hash);
        if (std::ranges::count(m_hashes, hash) == 0)
            m_hashes.push_back(hash);
    }
}

void StringFinder::find(std::string_view text, std::vector<std::uint32_t>& quotes) const
{
    quotes.clear();
    findQuotes<Bytes16>(text, m_hashes, quotes);
    while (!quotes.empty() && quotes.back() >= text.size())
        quotes.pop_back();
}

} // namespace tracemend
