#pragma once

#include <filesystem>
#include <string>

namespace tracemend::test {

/// The links, communication, nodes, edges and problems of the traces in a folder, under its `repairs.json` if it has
/// one. README.md explains the text.
std::string describeTraces(const std::filesystem::path& folder);

} // namespace tracemend::test
