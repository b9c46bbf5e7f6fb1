#pragma once

#include "core/base/Source.h"
#include "core/target/Hardware.h"

namespace tracemend {

/// One of the files that describe the machine to ASTRA-sim.
struct Configuration {
    std::string_view suffix; ///< What follows the export's prefix in its name.
    std::string_view option; ///< The simulator's option that names it.
    std::string text;
};

/// The system, the network and the remote memory. Each holds a checksum of itself.
std::vector<Configuration> configurationsOf(const Hardware& hardware, bool hasMemoryNodes);

/// The text of a file that is there and is not as configurationsOf() wrote it.
std::optional<std::string> readIfEdited(const Path& path);

/// Why the texts of a system and a network do not suit an export, or each other. Empty if they do.
std::string findMisfit(const std::string& system, const std::string& network, int ranks);

} // namespace tracemend
