#pragma once

#include "core/import/files/InputFile.h"

#include "core/base/Types.h"

#include <span>
#include <vector>

namespace tracemend {

/// The files of one rank.
struct RankInput {
    int rank = 0;
    std::optional<InputFile> host;  ///< A host trace, a linked trace or an ET.
    std::vector<InputFile> devices; ///< In order of time. Several are the cycles of a repeating schedule.

    std::string absence; ///< If it should have a second trace and has none: why, in words.

    std::string emptyRank; ///< If the file of another rank held nothing: which, in words.

    std::vector<Path> paths() const;
};

struct Inputs {
    std::vector<RankInput> ranks; ///< Ascending.
    std::vector<std::string> notes;

    std::vector<Path> paths() const;
};

/// The files are traces, but which belongs to which is for the user to say.
class AmbiguousInputs : public Failure {
public:
    AmbiguousInputs(const std::string& message, std::vector<InputFile> files, std::size_t passedOver = 0)
        : Failure(message), m_files(std::make_shared<const std::vector<InputFile>>(std::move(files))),
          m_passedOver(passedOver)
    {
    }
    const std::vector<InputFile>& files() const { return *m_files; }
    /// How many of the last files would have been skipped.
    std::size_t passedOver() const { return m_passedOver; }

private:
    std::shared_ptr<const std::vector<InputFile>> m_files;
    std::size_t m_passedOver;
};

/// Tells files and the contents of folders apart, and pairs them: by pid and rank, then by the numbers in their
/// names. Throws Failure for a named file that is no trace; in a folder, such a file gives a note.
Inputs findInputs(std::span<const Path> paths);

/// Groups files whose ranks are all given. Throws AmbiguousInputs.
std::vector<RankInput> groupByRank(const std::vector<InputFile>& files);

} // namespace tracemend
