#pragma once

#include "core/base/FileReport.h"
#include "core/base/Source.h"
#include "core/base/Types.h"

#include <optional>

namespace tracemend {

/// Reads the length-prefixed messages of a protobuf ET, one after another.
class EtStream {
public:
    explicit EtStream(const Source& source) : m_source(source) {}

    /// The next message, valid until the next call; nothing at the end. Throws Failure past the limit on size.
    std::optional<std::string_view> next();
    /// Where the last message lies, with its length prefix.
    RecordRef record() const { return m_record; }
    /// Whether the file ended inside a message.
    bool cutShort() const { return m_at < m_buffer.size(); }
    /// Of all that has been read so far.
    const Fingerprint& fingerprint() const { return m_fingerprint; }

private:
    bool fill(std::size_t size);

    const Source& m_source;
    std::string m_buffer;
    std::size_t m_at = 0;
    RecordRef m_record;
    Fingerprint m_fingerprint;
};

/// A message without its length prefix.
std::string_view messageBody(std::string_view record);

} // namespace tracemend
