#pragma once

#include "core/base/JsonFwd.h"
#include "core/base/Text.h"

#include <memory>
#include <vector>

namespace tracemend {

/// One place where a file is not what its writer should have written.
struct Damage {
    std::uint64_t offset = 0;
    std::string what;
    bool lost = false; ///< Whether a record was lost, rather than recovered.
};

/// What identifies a file's content, wherever it lies and however it is compressed.
struct Fingerprint {
    std::uint64_t bytes = 0;
    std::uint64_t crc64 = 0;

    void add(const char* data, std::size_t size);
    bool operator==(const Fingerprint&) const = default;
};

/// Some runs of whole records of a file.
struct FilePart {
    std::vector<std::pair<std::uint64_t, std::size_t>>
        blocks;              ///< Each offset and size, ascending. The last ends the file.
    Fingerprint fingerprint; ///< Of the whole file.
};

/// What reading a whole file found, apart from its records.
struct FileReport {
    Fingerprint fingerprint;
    std::uint64_t records = 0;
    std::vector<Damage> damage;    ///< The first of them, in file order.
    std::uint64_t damageCount = 0; ///< All of them.
    std::uint64_t lostCount = 0;
    std::uint64_t repeatedHeaders = 0;
    std::string truncation; ///< How the file ends early; empty if it does not.

    void add(Damage found);

    /// The top-level members, from before and after the records. An empty object until it is set.
    const Json& header() const;
    void setHeader(Json header);

    std::shared_ptr<const Json> storedHeader;
};

} // namespace tracemend
