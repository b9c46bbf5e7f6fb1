#include "core/import/files/EtStream.h"

#include "core/base/Limits.h"

#include <fmt/format.h>
#include <google/protobuf/io/coded_stream.h>

namespace tracemend {
namespace {

constexpr std::size_t longestPrefix = 10;

/// The length of the prefix, or 0 if it is not whole.
std::size_t readPrefix(std::string_view bytes, std::uint64_t& size)
{
    google::protobuf::io::CodedInputStream in(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                              static_cast<int>(std::min(bytes.size(), longestPrefix)));
    return in.ReadVarint64(&size) ? static_cast<std::size_t>(in.CurrentPosition()) : 0;
}

/// Protobuf prints a line for each string that is not UTF-8; the reader reports such nodes itself.
void silenceProtobuf()
{
#if defined(GOOGLE_PROTOBUF_VERSION) && GOOGLE_PROTOBUF_VERSION < 4022000 // later ones log through Abseil
    [[maybe_unused]] static auto* const usual = google::protobuf::SetLogHandler(nullptr);
#endif
}

} // namespace

bool EtStream::fill(std::size_t size)
{
    if (m_buffer.size() - m_at < size) {
        constexpr std::size_t readSize = std::size_t{256} << 10;
        m_buffer.erase(0, m_at);
        m_at = 0;
        const std::size_t had = m_buffer.size();
        m_buffer.resize(had + std::max(size, readSize));
        m_buffer.resize(had + m_source.read(m_fingerprint.bytes, m_buffer.data() + had, m_buffer.size() - had));
        m_fingerprint.add(m_buffer.data() + had, m_buffer.size() - had);
    }
    return m_buffer.size() - m_at >= size;
}

std::optional<std::string_view> EtStream::next()
{
    silenceProtobuf();
    fill(longestPrefix);
    const std::uint64_t offset = m_fingerprint.bytes - (m_buffer.size() - m_at);
    std::uint64_t size = 0;
    const std::size_t prefix = readPrefix(std::string_view(m_buffer).substr(m_at), size);
    if (prefix == 0)
        return std::nullopt;
    if (size > limits::recordBytes - longestPrefix)
        throw Failure(
            fmt::format("{}: the message at byte {} claims over 16 MiB, which is the limit on a record's size",
                        m_source.name(), offset));
    if (!fill(prefix + size))
        return std::nullopt;
    m_record = RecordRef(offset, prefix + size);
    m_at += prefix + size;
    return std::string_view(m_buffer).substr(m_at - size, size);
}

std::string_view messageBody(std::string_view record)
{
    std::uint64_t size = 0;
    return record.substr(readPrefix(record, size));
}

} // namespace tracemend
