#pragma once

#include <filesystem>
#include <string_view>

namespace tracemend::fuzz {

/// Gives `bytes` to the reader `records`, `host`, `device`, `linked`, `et` or `repairs`, and takes what it accepts on
/// to the export. A refusal is a right answer; a broken promise throws std::logic_error.
void feed(std::string_view reader, std::string_view bytes);

/// Writes synthetic inputs to start from, in a subfolder for each reader.
void writeSeeds(const std::filesystem::path& folder);

} // namespace tracemend::fuzz
