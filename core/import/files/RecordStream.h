#pragma once

#include "core/base/FileReport.h"
#include "core/base/Progress.h"
#include "core/base/Source.h"
#include "core/import/files/JsonFields.h"
#include "core/import/files/RecordSearch.h"

#include <functional>

namespace tracemend {

/// Turns the records of one chunk into rows. Each thread has its own.
class RecordParser {
public:
    virtual ~RecordParser() = default;
    /// Reads a record to its end and holds what it says. Throws simdjson_error if it is damaged or is no record.
    virtual void parse(fields::Object record) = 0;
    /// Keeps the record last parsed.
    virtual void keep(RecordRef place, bool mended) = 0;
    /// Hands over what was kept. Chunks come here one at a time, in the order of the file.
    virtual void commit() = 0;
};

using ParserFactory = std::function<std::unique_ptr<RecordParser>()>;

inline constexpr std::size_t defaultChunkSize = std::size_t{256} << 10;

/// Streams the records of a JSON trace through parsers, on all cores, holding one chunk for each thread.
/// Damage costs the damaged record at most. Throws Failure if the file is past a limit. With a `part`, only its blocks
/// are read.
FileReport streamRecords(const Source& source, RecordKind kind, const ParserFactory& makeParser, Progress& progress,
                         const FilePart* part = nullptr, std::size_t chunkSize = defaultChunkSize);

} // namespace tracemend
