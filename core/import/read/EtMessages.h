#pragma once

#include "core/base/Json.h"

#include <string_view>

namespace ChakraProtoMsg {
class AttributeProto;
class GlobalMetadata;
class Node;
} // namespace ChakraProtoMsg

namespace google::protobuf {
class MessageLite;
}

/// Conveniences for the generated ET messages.
namespace tracemend {

using EtNode = ChakraProtoMsg::Node;
using EtMetadata = ChakraProtoMsg::GlobalMetadata;
using EtAttribute = ChakraProtoMsg::AttributeProto;

bool parseMessage(std::string_view body, google::protobuf::MessageLite& into);
/// Appends a message behind its length.
void appendMessage(std::string& out, const google::protobuf::MessageLite& message);

/// Null if there is none.
const EtAttribute* findAttribute(const EtNode& node, std::string_view name);
/// The attribute of that name, which is added if there is none.
EtAttribute& attribute(EtNode& node, const std::string& name);
EtAttribute& attribute(EtMetadata& metadata, const std::string& name);
void removeAttribute(EtNode& node, std::string_view name);
/// The value of any integer or boolean attribute.
std::optional<std::int64_t> integerOf(const EtAttribute& attribute);
/// The same for the attribute of that name. Nothing if there is none.
std::optional<std::int64_t> numberOf(const EtNode& node, std::string_view name);
Json valueOf(const EtAttribute& attribute);

/// A length-prefixed node, for people to read, with its attributes as plain members.
Json etNodeJson(std::string_view record);

} // namespace tracemend
