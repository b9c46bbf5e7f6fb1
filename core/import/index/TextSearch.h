#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace tracemend {

/// Finds where JSON strings begin with any of a few pairs of characters, at several gigabytes a second.
class StringFinder {
public:
    /// Each has at least two characters.
    explicit StringFinder(std::span<const std::string_view> beginnings);

    /// Lists the offset of each quote that such a pair follows, and of a few others. It reads up to 64 bytes beyond the
    /// text.
    void find(std::string_view text, std::vector<std::uint32_t>& quotes) const;

private:
    std::vector<std::uint8_t> m_hashes;
};

} // namespace tracemend
