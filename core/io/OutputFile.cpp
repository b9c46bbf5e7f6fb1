#include "core/io/OutputFile.h"

#include "core/base/Text.h"

#include <fmt/format.h>

#include <atomic>
#include <utility>

#include <fcntl.h>
#include <unistd.h>

namespace tracemend {

namespace fs = std::filesystem;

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
        if (m_target.has_parent_path() && !fs::create_directories(m_target.parent_path(), error) && error)
            fail(error.value());
        static std::atomic<unsigned> serial = 0;
        m_temporary = m_target.parent_path() / fmt::format(".tracemend-{}-{}.part", ::getpid(), serial++);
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
    if (!m_temporary.empty() && ::rename(m_temporary.c_str(), m_target.c_str()) != 0)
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
