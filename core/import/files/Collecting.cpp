#include "core/import/files/Collecting.h"

#include "core/base/Format.h"
#include "core/base/Text.h"

#include <fmt/format.h>
#include <utility>

namespace tracemend {
namespace {

namespace fs = std::filesystem;

/// Megatron and torchtitan put their traces two folders down.
constexpr int deepestSubfolder = 3;

std::vector<Path> listFolder(const Path& folder)
{
    std::error_code error;
    std::vector<Path> entries;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        if (!entry->path().filename().string().starts_with('.'))
            entries.push_back(entry->path());
    }
    if (error)
        throw Failure(fmt::format("cannot list {}: {}", printable(folder.string()), error.message()));
    std::ranges::sort(entries);
    return entries;
}

/// What was made from the traces often lies beside them; the originals say more.
int stageOf(const InputFile& file)
{
    return file.kind == InputKind::Et ? 2 : file.kind == InputKind::Linked ? 1 : 0;
}

/// Goes through one folder, level by level.
class FolderSearch {
public:
    FolderSearch(Path root, std::set<Path>& seen, Collection& result)
        : m_root(std::move(root)), m_seen(seen), m_result(result)
    {
    }

    std::vector<InputFile> run()
    {
        std::vector<Path> folders{m_root};
        for (int depth = 0; depth <= deepestSubfolder; ++depth) {
            std::vector<InputFile> level;
            for (const Path& folder : std::exchange(folders, {}))
                addEntries(folder, level, folders);
            adopt(std::move(level));
        }
        if (!folders.empty())
            m_result.notes.push_back(fmt::format("Did not look into {} more than {} levels down, such as {}.",
                                                 counted(folders.size(), "folder"), deepestSubfolder,
                                                 nameOf(folders[0])));
        return std::move(m_found);
    }

private:
    std::string nameOf(const Path& path) const { return printable(path.lexically_relative(m_root).string()); }

    void addEntries(const Path& folder, std::vector<InputFile>& level, std::vector<Path>& subfolders)
    {
        // Files that are no traces are worth a note only where the traces were expected.
        const bool isExpectedHere = m_found.empty();
        try {
            for (const Path& entry : listFolder(folder)) {
                std::error_code error;
                if (fs::is_directory(entry, error))
                    subfolders.push_back(entry);
                else if (m_seen.insert(fs::weakly_canonical(entry, error)).second)
                    addFile(entry, isExpectedHere, level);
            }
        } catch (const Failure& failure) {
            if (folder == m_root)
                throw;
            m_result.notes.push_back(fmt::format("Skipped a folder: {}.", failure.what()));
        }
    }

    void addFile(const Path& path, bool isExpectedHere, std::vector<InputFile>& level)
    {
        const std::string name = path.filename().string();
        const bool isNamedLikeATrace = name.ends_with(".json") || name.ends_with(".json.gz");
        try {
            InputFile file = identify(path);
            if (file.kind != InputKind::Other)
                return addTrace(std::move(file), level);
            if (file.isOwn)
                return; // the tables of a trim, which its traces name
            const std::string note = fmt::format("Skipped {}: it is {}.", nameOf(path), file.description);
            const bool isBroken = isNamedLikeATrace && !file.isOtherJson;
            if (isExpectedHere || isBroken)
                m_result.notes.push_back(note);
            if (isBroken)
                m_result.unusable.push_back(note);
        } catch (const Failure& failure) {
            m_result.notes.push_back(fmt::format("Skipped a file: {}.", failure.what()));
            if (isNamedLikeATrace)
                m_result.unusable.push_back(m_result.notes.back());
        }
    }

    void addTrace(InputFile file, std::vector<InputFile>& level)
    {
        const Path original = Path(file.path).replace_extension();
        const auto isOriginal = [&](const InputFile& other) {
            return other.path == original && other.pids == file.pids && other.firstTime == file.firstTime;
        };
        if (file.path.extension() == ".gz" && std::ranges::any_of(level, isOriginal))
            m_result.notes.push_back(
                fmt::format("Skipped {}: it is taken for a copy of {}.", nameOf(file.path), nameOf(original)));
        else
            level.push_back(std::move(file));
    }

    /// Deeper levels only supply the kind of trace that the levels above them lack.
    void adopt(std::vector<InputFile> level)
    {
        int earliest = m_found.empty() ? 2 : stageOf(m_found.front());
        for (const InputFile& file : m_found.empty() ? level : std::vector<InputFile>())
            earliest = std::min(earliest, stageOf(file));
        std::set<InputKind> above;
        for (const InputFile& file : m_found)
            above.insert(file.kind);

        for (InputFile& file : level) {
            const bool isEarliest = stageOf(file) == earliest;
            if (isEarliest && !above.contains(file.kind))
                m_found.push_back(std::move(file));
            else
                m_result.notes.push_back(
                    fmt::format("Skipped {}: it is {}, and {}.", nameOf(file.path), file.description,
                                stageOf(file) > earliest ? "the folder has the traces that come before it"
                                                         : "a folder above it has traces of its own"));
        }
    }

    Path m_root;
    std::set<Path>& m_seen;
    Collection& m_result;
    std::vector<InputFile> m_found;
};

} // namespace

Collection collectTraces(std::span<const Path> paths)
{
    Collection result;
    std::set<Path> seen;
    for (const Path& path : paths) {
        std::error_code error;
        if (!fs::is_directory(path, error)) {
            if (!seen.insert(fs::weakly_canonical(path, error)).second)
                continue;
            result.files.push_back(identify(path));
            if (result.files.back().kind == InputKind::Other && result.files.back().isOwn)
                result.files.pop_back();
            else if (result.files.back().kind == InputKind::Other)
                throw Failure(fmt::format("{} is not a trace: it is {}", printable(path.string()),
                                          result.files.back().description));
            continue;
        }

        const std::size_t seenBefore = seen.size();
        const std::vector<InputFile> found = FolderSearch(path, seen, result).run();
        if (found.empty() && (result.files.empty() || seen.size() > seenBefore)) {
            std::string message = fmt::format("{} holds no trace.", printable(path.string()));
            for (std::size_t note = 0; note < std::min<std::size_t>(result.notes.size(), 5); ++note)
                (message += ' ') += result.notes[note];
            throw Failure(message);
        }
        result.files.insert(result.files.end(), found.begin(), found.end());
    }
    return result;
}

} // namespace tracemend
