#pragma once

#include "core/base/Types.h"

#include <string>
#include <string_view>

namespace tracemend {

inline constexpr std::size_t npos = std::string_view::npos;

inline bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

/// Whether a shell pattern, with `*`, `?` and `[...]`, matches the whole of a text.
bool matches(std::string_view pattern, std::string_view text);

std::string lowerCase(std::string_view text);

/// The length of the UTF-8 character that `text` begins with, or 0 if it is malformed.
std::size_t characterLength(std::string_view text);
/// Replaces each malformed byte by U+FFFD.
std::string validUtf8(std::string_view text);
/// Spells out control characters, so that trace text cannot steer a terminal, break a line or reverse one.
std::string printable(std::string_view text);
/// Printable, and cut to about `limit` bytes.
std::string shortened(std::string_view text, std::size_t limit = 60);

/// Quoted for a shell, if it needs to be.
std::string shellWord(std::string_view word);

std::string withoutNumbers(std::string text);

} // namespace tracemend
