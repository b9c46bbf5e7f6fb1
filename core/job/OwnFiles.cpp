#include "core/job/OwnFiles.h"

#include "core/base/Format.h"
#include "core/base/Text.h"
#include "core/import/files/InputFile.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

bool holdsAnything(const Path& path)
{
    std::error_code error;
    return std::filesystem::is_regular_file(path, error) && std::filesystem::file_size(path, error) > 0;
}

[[noreturn]] void refuseToReplace(const Path& path)
{
    throw Failure(fmt::format(
        "{} is {} that Tracemend did not write, and is never replaced; move it, or write elsewhere",
        printable(path.string()), identify(path).kind == InputKind::Other ? "a file" : identify(path).description));
}

} // namespace

bool isOwnFile(const Path& path)
{
    return !holdsAnything(path) || identify(path).isOwn;
}

void refuseToReplaceOthers(std::span<const Path> outputs)
{
    for (const Path& path : outputs) {
        if (!isOwnFile(path))
            refuseToReplace(path);
    }
}

void refuseToReplaceCapture(const Path& output)
{
    if (!holdsAnything(output))
        return;
    if (const InputFile file = identify(output);
        !file.isOwn && (file.kind == InputKind::Host || file.kind == InputKind::Device))
        refuseToReplace(output);
}

std::vector<Path> removeOwnFiles(std::span<const Path> stale, std::span<const Path> inputs)
{
    std::error_code error;
    std::set<Path> read;
    for (const Path& input : inputs)
        read.insert(std::filesystem::weakly_canonical(input, error));
    std::vector<Path> left;
    for (const Path& path : stale) {
        if (!isOwnFile(path) || read.contains(std::filesystem::weakly_canonical(path, error)))
            left.push_back(path);
        else if (!std::filesystem::remove(path, error) && error)
            throw Failure(fmt::format("cannot remove {}, which an earlier run left: {}", printable(path.string()),
                                      error.message()));
    }
    return left;
}

} // namespace tracemend
