#pragma once

#include "chakra_et.pb.h"

#include <google/protobuf/io/coded_stream.h>

#include <cstring>
#include <span>

/// Writes the fields of a Node straight to the wire. Building each as a message first would cost a dozen
/// allocations a node, and several times the time.
namespace tracemend::wire {

using Attribute = ChakraProtoMsg::AttributeProto;
using Node = ChakraProtoMsg::Node;
using Coder = google::protobuf::io::CodedOutputStream;

inline std::size_t varintSize(std::uint64_t value)
{
    return Coder::VarintSize64(value);
}

inline std::size_t tagSize(int field)
{
    return field < 16 ? 1 : 2;
}

/// Up to eight numbers or attributes, put together before they are appended.
class Scratch {
public:
    Scratch& varint(std::uint64_t value)
    {
        m_end = Coder::WriteVarint64ToArray(value, m_end);
        return *this;
    }
    Scratch& number(int field, std::uint64_t value)
    {
        return varint(static_cast<std::uint64_t>(field) << 3).varint(value);
    }
    Scratch& length(int field, std::size_t size)
    {
        return varint(static_cast<std::uint64_t>(field) << 3 | 2).varint(size);
    }
    /// Inlined, since a name that is known when compiling is copied with no call.
    [[gnu::always_inline]] Scratch& attribute(std::string_view key, std::int64_t value,
                                              int field = Attribute::kInt64ValFieldNumber)
    {
        const auto bits = static_cast<std::uint64_t>(value);
        return length(Node::kAttrFieldNumber, 2 + key.size() + tagSize(field) + varintSize(bits))
            .name(key)
            .number(field, bits);
    }

    /// At most 32 bytes.
    [[gnu::always_inline]] Scratch& name(std::string_view text)
    {
        length(Attribute::kNameFieldNumber, text.size());
        std::memcpy(m_end, text.data(), text.size());
        m_end += text.size();
        return *this;
    }
    void appendTo(std::string& out) const
    {
        out.append(reinterpret_cast<const char*>(m_bytes), static_cast<std::size_t>(m_end - m_bytes));
    }

private:
    std::uint8_t m_bytes[384]; // NOLINT(cppcoreguidelines-pro-type-member-init): written before it is read
    std::uint8_t* m_end = m_bytes;
};

inline void putNumber(std::string& out, int field, std::uint64_t value)
{
    if (value != 0)
        Scratch().number(field, value).appendTo(out);
}

inline void putBytes(std::string& out, int field, std::string_view bytes)
{
    Scratch().length(field, bytes.size()).appendTo(out);
    out += bytes;
}

inline void putIds(std::string& out, int field, std::span<const std::uint64_t> ids)
{
    if (ids.empty())
        return;
    std::size_t size = 0;
    for (const std::uint64_t id : ids)
        size += varintSize(id);
    Scratch().length(field, size).appendTo(out);
    for (const std::uint64_t id : ids)
        Scratch().varint(id).appendTo(out);
}

inline void putAttribute(std::string& out, std::string_view name, std::string_view value)
{
    constexpr int field = Attribute::kStringValFieldNumber;
    Scratch()
        .length(Node::kAttrFieldNumber, 2 + name.size() + tagSize(field) + varintSize(value.size()) + value.size())
        .name(name)
        .length(field, value.size())
        .appendTo(out);
    out += value;
}

} // namespace tracemend::wire
