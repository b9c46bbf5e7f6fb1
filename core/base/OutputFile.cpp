#include "core/base/OutputFile.h"

#include "core/base/Numbers.h"
#include "core/base/Text.h"

#include <fmt/format.h>

#include <atomic>
#include <utility>

#include <csignal>
#include <fcntl.h>
#include <set>
#include <sys/utsname.h>
#include <unistd.h>

namespace tracemend {

namespace fs = std::filesystem;

namespace {

/// A temporary file is named for its machine and its process, since the nodes of a cluster may share a folder.
std::string temporaryPrefix()
{
    utsname machine{};
    ::uname(&machine);
    return fmt::format(".tracemend-{}-", static_cast<const char*>(machine.nodename));
}

} // namespace

void removeAbandonedFiles(const Path& folder)
{
    std::error_code error;
    const std::string ownPrefix = temporaryPrefix();
    for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, error)) {
        const std::string name = entry.path().filename().string();
        if (!name.starts_with(ownPrefix) || !name.ends_with(".part"))
            continue;
        const auto pid = parseInteger(name.substr(ownPrefix.size(), name.rfind('-') - ownPrefix.size()));
        if (pid && ::kill(static_cast<pid_t>(*pid), 0) != 0 && errno == ESRCH)
            fs::remove(entry.path(), error);
    }
}

Path followLinks(Path path)
{
    constexpr int mostLinks = 40;
    std::error_code error;
    for (int links = 0; links < mostLinks && fs::is_symlink(path, error); ++links)
        path = path.parent_path() / fs::read_symlink(path, error);
    return path;
}

void refuseClashes(std::span<const Path> outputs, std::span<const Path> inputs)
{
    std::error_code error;
    const auto identityOf = [&](const Path& path) {
        return fs::weakly_canonical(fs::absolute(followLinks(path), error), error);
    };
    std::set<Path> read;
    for (const Path& input : inputs)
        read.insert(identityOf(input));
    std::set<Path> written;
    for (const Path& output : outputs) {
        const bool isDevice = fs::exists(output, error) && !fs::is_regular_file(output, error);
        if (read.contains(identityOf(output)))
            throw Failure(fmt::format("{} is an input, and inputs are never overwritten", printable(output.string())));
        if (!isDevice && !written.insert(identityOf(output)).second)
            throw Failure(fmt::format("{} is named for two outputs, and one would overwrite the other",
                                      printable(output.string())));
    }
}

OutputFile::OutputFile(Path target, std::span<const Path> inputs) : m_target(std::move(target))
{
    std::error_code error;
    for (const Path& input : inputs) {
        if (fs::equivalent(input, m_target, error))
            throw Failure(
                fmt::format("{} is an input, and inputs are never overwritten", printable(m_target.string())));
    }
    const fs::file_status status = fs::status(m_target, error);
    if (fs::is_directory(status))
        fail(EISDIR);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
        m_descriptor = ::open(m_target.c_str(), O_WRONLY | O_CLOEXEC);
    } else {
        m_destination = followLinks(m_target);
        if (m_destination.has_parent_path() && !fs::create_directories(m_destination.parent_path(), error) && error)
            fail(error.value());
        static std::atomic<unsigned> serial = 0;
        m_temporary =
            m_destination.parent_path() / fmt::format("{}{}-{}.part", temporaryPrefix(), ::getpid(), serial++);
        m_descriptor = ::open(m_temporary.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    }
    if (m_descriptor < 0)
        fail(errno);
}

OutputFile::~OutputFile()
{
    if (m_descriptor >= 0)
        ::close(m_descriptor);
    if (!m_temporary.empty())
        ::unlink(m_temporary.c_str());
}

void OutputFile::fail(int error) const
{
    throw Failure(fmt::format("cannot write {}: {}", printable(m_target.string()), systemMessage(error)));
}

void OutputFile::write(std::string_view bytes)
{
    while (!bytes.empty()) {
        const ssize_t written = ::write(m_descriptor, bytes.data(), bytes.size());
        if (written >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(written));
        else if (errno != EINTR)
            fail(errno);
    }
}

void OutputFile::sync()
{
    if (!m_temporary.empty() && ::fsync(m_descriptor) != 0)
        fail(errno);
}

void OutputFile::close()
{
    if (m_descriptor >= 0 && ::close(std::exchange(m_descriptor, -1)) != 0)
        fail(errno);
}

void OutputFile::commit()
{
    close();
    if (!m_temporary.empty() && ::rename(m_temporary.c_str(), m_destination.c_str()) != 0)
        fail(errno);
    m_temporary.clear();
}

void writeFile(const Path& target, std::string_view bytes, std::span<const Path> inputs)
{
    OutputFile file(target, inputs);
    file.write(bytes);
    file.sync();
    file.commit();
}

} // namespace tracemend
