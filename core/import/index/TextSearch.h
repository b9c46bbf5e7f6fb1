#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace tracemend {

/// Finds where JSON strings begin like any of a few texts, at several gigabytes a second.
class StringFinder {
public:
    /// Each has at least three characters.
    explicit StringFinder(std::span<const std::string_view> beginnings);

    /// Lists the offset of each quote that one of them follows, and of a few others. It reads up to 64 bytes beyond the
    /// text.
    void find(std::string_view text, std::vector<std::uint32_t>& quotes) const;

private:
    /// Which of 32 bytes are a quote before characters with one of the hashes.
    std::uint64_t findCandidates(const char* text) const;

    using Bytes = std::uint8_t __attribute__((vector_size(16)));
    std::vector<Bytes> m_hashes; ///< Each in all of its bytes.
};

} // namespace tracemend
