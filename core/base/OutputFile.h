#pragma once

#include "core/base/Source.h"

#include <span>
#include <string_view>

namespace tracemend {

/// A file that appears whole or not at all: it is written beside its target, and renamed by commit().
/// Every member throws Failure with the cause.
class OutputFile {
public:
    /// Creates missing folders. Refuses a target that is one of `inputs`.
    explicit OutputFile(Path target, std::span<const Path> inputs = {});
    ~OutputFile();
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;

    const Path& target() const { return m_target; }
    /// Where the content lies until commit().
    const Path& temporary() const { return m_temporary; }

    void write(std::string_view bytes);
    /// Waits until the content is on the disk, for what cannot be made again.
    void sync();
    /// Ends the writing. Many closed files can wait for their commit() at no cost.
    void close();
    void commit();

private:
    [[noreturn]] void fail(int error) const;

    Path m_target;
    Path m_destination; ///< Where the target leads, if it is a symbolic link.
    Path m_temporary;   ///< Empty once committed, and for a target such as a terminal that is written directly.
    int m_descriptor = -1;
};

/// Removes the temporary files that a killed export left in a folder.
void removeAbandonedFiles(const Path& folder);

/// Where a symbolic link leads, whether or not a file is there. Any other path is itself.
Path followLinks(Path path);
/// Throws Failure if an output is an input, or another output.
void refuseClashes(std::span<const Path> outputs, std::span<const Path> inputs);

void writeFile(const Path& target, std::string_view bytes, std::span<const Path> inputs = {});

} // namespace tracemend
