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

    /// The offset of each quote that one of them follows, and of a few others. It reads up to 67 bytes beyond the text.
    /// The result lies in `storage`.
    std::span<const std::uint32_t> find(std::string_view text, std::vector<std::uint32_t>& storage) const;

private:
    std::vector<std::uint8_t> m_hashes; ///< In whole groups, of which the last may repeat some.
};

} // namespace tracemend
