#pragma once

#include "core/base/FileReport.h"
#include "core/base/Format.h"
#include "core/base/JsonText.h"
#include "core/base/Limits.h"
#include "core/base/Progress.h"
#include "core/base/Text.h"
#include "core/import/files/RecordSearch.h"

#include <fmt/format.h>

#include <simdjson.h>

namespace tracemend {

/// Text that starts at a record (or at the start of the array) and ends before one (or at the end of the file).
struct Chunk {
    /// simdjson and StringFinder read beyond the text.
    static constexpr std::size_t padding = 2 * simdjson::SIMDJSON_PADDING;

    std::vector<char> storage; ///< One spare byte, the text, and the padding.
    std::size_t size = 0;
    std::uint64_t offset = 0;
    bool last = false;

    char* data() { return storage.data() + 1; }
    std::string_view text() const { return {storage.data() + 1, size}; }
    void resize(std::size_t bytes)
    {
        storage.resize(std::max(storage.size(), 1 + bytes + padding));
        size = bytes;
    }
};

[[noreturn]] inline void refuseLongRecord(const Source& source, std::uint64_t offset)
{
    throw Failure(fmt::format("{}: no record ends within 16 MiB of byte {}, which is the limit on a record's size",
                              source.name(), offset));
}

/// Cuts a file into chunks, and takes its fingerprint on the way.
class ChunkReader {
public:
    ChunkReader(const Source& source, const RecordArray& array, std::size_t chunkSize, Progress& progress)
        : m_source(source), m_kind(array.kind), m_chunkSize(chunkSize), m_progress(progress)
    {
        m_fingerprint.add(source.read(0, array.begin).data(), array.begin);
    }

    const Fingerprint& fingerprint() const { return m_fingerprint; }

    bool next(Chunk& chunk)
    {
        if (m_ended)
            return false;
        chunk.offset = m_fingerprint.bytes - m_rest.size();
        chunk.resize(m_rest.size());
        std::ranges::copy(m_rest, chunk.data());
        for (std::size_t wanted = m_chunkSize;; wanted = chunk.size) {
            const std::size_t had = chunk.size;
            chunk.resize(had + wanted);
            chunk.size = had + m_source.read(m_fingerprint.bytes, chunk.data() + had, wanted);
            m_fingerprint.add(chunk.data() + had, chunk.size - had);
            reportProgress();
            if (m_fingerprint.bytes > limits::fileBytes)
                throw Failure(fmt::format("{} holds over 1 TiB, which is the limit", m_source.name()));
            chunk.last = m_ended = chunk.size < had + wanted;
            if (m_ended)
                return true;
            if (const std::size_t cut = findLastRecord(chunk.text(), skipSpace(chunk.text(), 0) + 1, m_kind);
                cut != npos) {
                m_rest = chunk.text().substr(cut);
                chunk.size = cut;
                return true;
            }
            if (chunk.size > limits::recordBytes)
                refuseLongRecord(m_source, chunk.offset);
        }
    }

private:
    void reportProgress()
    {
        const std::uint64_t stored = m_source.storedOffset(m_fingerprint.bytes);
        m_progress.advance(stored - m_reported);
        m_reported = stored;
    }

    const Source& m_source;
    RecordKind m_kind;
    std::size_t m_chunkSize;
    Progress& m_progress;
    Fingerprint m_fingerprint;
    std::string m_rest;
    std::uint64_t m_reported = 0;
    bool m_ended = false;
};

} // namespace tracemend
