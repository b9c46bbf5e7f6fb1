#include "core/base/Source.h"

#include "core/base/GzipBlocks.h"
#include "core/base/Text.h"

#include <fmt/format.h>

#include <atomic>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace tracemend {
namespace {

/// Well below the 1,024 descriptors that most systems allow a process.
constexpr int mostKeptOpen = 200;
std::atomic<int> keptOpen = 0;

int openForReading(const Path& path)
{
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        throw Failure(fmt::format("cannot open {}: {}", printable(path.string()), systemMessage(errno)));
    return descriptor;
}

std::int64_t modificationTime(const struct stat& status)
{
#ifdef __APPLE__
    return status.st_mtimespec.tv_sec * second + status.st_mtimespec.tv_nsec;
#else
    return status.st_mtim.tv_sec * second + status.st_mtim.tv_nsec;
#endif
}

} // namespace

std::string systemMessage(int error)
{
    return std::generic_category().message(error);
}

/// A source's descriptor, for as long as one read takes.
class Source::OpenFile {
public:
    explicit OpenFile(const Source& source)
        : m_isOwn(source.m_descriptor < 0), m_descriptor(m_isOwn ? openForReading(source.m_path) : source.m_descriptor)
    {
    }
    ~OpenFile()
    {
        if (m_isOwn)
            ::close(m_descriptor);
    }
    OpenFile(const OpenFile&) = delete;
    OpenFile& operator=(const OpenFile&) = delete;

    int descriptor() const { return m_descriptor; }

private:
    bool m_isOwn;
    int m_descriptor;
};

Source::Source(Path path) : m_path(std::move(path)), m_descriptor(openForReading(m_path))
{
    struct stat status {};
    if (::fstat(m_descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        ::close(m_descriptor);
        throw Failure(fmt::format("{} is not a regular file; a trace is read more than once, so a pipe will not do",
                                  printable(m_path.string())));
    }
    m_size = static_cast<std::uint64_t>(status.st_size);
    m_modified = modificationTime(status);
    char magic[2] = {};
    if (::pread(m_descriptor, magic, 2, 0) == 2 && magic[0] == '\x1f' && magic[1] == '\x8b') {
        m_gzip = std::make_unique<GzipBlocks>(name(), [this](std::uint64_t offset, char* buffer, std::size_t size) {
            return readStored(offset, buffer, size);
        });
    }
    if (keptOpen < mostKeptOpen)
        ++keptOpen;
    else
        ::close(std::exchange(m_descriptor, -1));
}

Source::~Source()
{
    if (m_descriptor < 0)
        return;
    --keptOpen;
    ::close(m_descriptor);
}

std::string Source::name() const
{
    return printable(m_path.filename().string());
}

std::uint64_t Source::storedOffset(std::uint64_t offset) const
{
    return m_gzip ? m_gzip->storedOffset(offset) : offset;
}

std::size_t Source::read(std::uint64_t offset, char* buffer, std::size_t size) const
{
    return m_gzip ? m_gzip->read(offset, buffer, size) : readStored(offset, buffer, size);
}

std::string Source::read(std::uint64_t offset, std::size_t size) const
{
    // The text grows in steps, since a small file would else cost as much as the size that is asked for.
    constexpr std::size_t firstStep = std::size_t{32} << 10;
    std::string text;
    while (text.size() < size) {
        const std::size_t done = text.size();
        const std::size_t wanted = std::min(size - done, std::max(firstStep, 8 * done));
        text.resize(done + wanted);
        text.resize(done + read(offset + done, text.data() + done, wanted));
        if (text.size() < done + wanted)
            break;
    }
    return text;
}

std::size_t Source::readStored(std::uint64_t offset, char* buffer, std::size_t size) const
{
    const OpenFile file(*this);
    std::size_t done = 0;
    while (done < size) {
        const ssize_t got = ::pread(file.descriptor(), buffer + done, size - done, static_cast<off_t>(offset + done));
        if (got == 0)
            break;
        if (got > 0)
            done += static_cast<std::size_t>(got);
        else if (errno != EINTR)
            throw Failure(fmt::format("cannot read {}: {}", name(), systemMessage(errno)));
    }
    return done;
}

std::string Source::compressionFault() const
{
    return m_gzip ? m_gzip->fault() : std::string();
}

void Source::checkUnchanged() const
{
    struct stat status {};
    if (::fstat(OpenFile(*this).descriptor(), &status) != 0 || static_cast<std::uint64_t>(status.st_size) != m_size ||
        modificationTime(status) != m_modified)
        throw Failure(fmt::format("{} has changed since it was opened; open it again once it is complete", name()));
}

void Source::dropCache() const
{
    if (m_gzip)
        m_gzip->dropCache();
}

} // namespace tracemend
