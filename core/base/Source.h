#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

namespace tracemend {

using Path = std::filesystem::path;
class GzipBlocks;

/// An open input file, plain or gzip, read at any offset of its decompressed content from any thread.
/// The file is read and never mapped, so one that shrinks gives a message and no signal.
class Source {
public:
    /// Throws Failure.
    explicit Source(Path path);
    ~Source();
    Source(const Source&) = delete;
    Source& operator=(const Source&) = delete;

    const Path& path() const { return m_path; }
    std::string name() const;
    bool compressed() const { return m_gzip != nullptr; }
    std::uint64_t storedSize() const { return m_size; }
    /// Of the content. A trace inflates to about 16 times its size.
    std::uint64_t estimatedSize() const { return compressed() ? 16 * m_size : m_size; }
    /// How much of the stored file lies before a content offset that has been read.
    std::uint64_t storedOffset(std::uint64_t offset) const;

    /// Returns fewer than `size` bytes only at the end of the content.
    std::size_t read(std::uint64_t offset, char* buffer, std::size_t size) const;
    std::string read(std::uint64_t offset, std::size_t size) const;

    /// What is wrong with the gzip stream, once its end has been read; else empty.
    std::string compressionFault() const;
    /// Throws Failure if the file was rewritten since it was opened. Replacing or deleting it is harmless.
    void checkUnchanged() const;
    /// Frees what was kept to make nearby reads quick.
    void dropCache() const;

private:
    std::size_t readStored(std::uint64_t offset, char* buffer, std::size_t size) const;

    class OpenFile;

    Path m_path;
    int m_descriptor = -1; ///< Negative if too many files were open: then each read opens the file anew.
    std::uint64_t m_size = 0;
    std::int64_t m_modified = 0;
    std::unique_ptr<GzipBlocks> m_gzip;
};

/// The text for an `errno`.
std::string systemMessage(int error);

} // namespace tracemend
