#include "core/import/read/EtMessages.h"

#include "core/import/files/EtStream.h"

#include "chakra_et.pb.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/util/json_util.h>

namespace tracemend {
namespace {

template <typename Message>
EtAttribute& findOrAdd(Message& message, const std::string& name)
{
    for (EtAttribute& candidate : *message.mutable_attr()) {
        if (candidate.name() == name)
            return candidate;
    }
    EtAttribute& added = *message.add_attr();
    added.set_name(name);
    return added;
}

Json ioJson(const ChakraProtoMsg::IOInfo& io)
{
    return {{"values", io.values()}, {"shapes", io.shapes()}, {"types", io.types()}};
}

} // namespace

bool parseMessage(std::string_view body, google::protobuf::MessageLite& into)
{
    return into.ParseFromArray(body.data(), static_cast<int>(body.size()));
}

void appendMessage(std::string& out, const google::protobuf::MessageLite& message)
{
    using google::protobuf::io::CodedOutputStream;
    const std::size_t size = message.ByteSizeLong();
    const std::size_t at = out.size();
    out.resize(at + CodedOutputStream::VarintSize64(size) + size);
    std::ignore = message.SerializeWithCachedSizesToArray(
        CodedOutputStream::WriteVarint64ToArray(size, reinterpret_cast<std::uint8_t*>(out.data() + at)));
}

const EtAttribute* findAttribute(const EtNode& node, std::string_view name)
{
    for (const EtAttribute& candidate : node.attr()) {
        if (candidate.name() == name)
            return &candidate;
    }
    return nullptr;
}

EtAttribute& attribute(EtNode& node, const std::string& name)
{
    return findOrAdd(node, name);
}

EtAttribute& attribute(EtMetadata& metadata, const std::string& name)
{
    return findOrAdd(metadata, name);
}

void removeAttribute(EtNode& node, std::string_view name)
{
    for (int at = node.attr_size(); at-- > 0;) {
        if (node.attr(at).name() == name)
            node.mutable_attr()->DeleteSubrange(at, 1);
    }
}

std::optional<std::int64_t> integerOf(const EtAttribute& attribute)
{
    switch (attribute.value_case()) {
    case EtAttribute::kInt32Val:
        return attribute.int32_val();
    case EtAttribute::kInt64Val:
        return attribute.int64_val();
    case EtAttribute::kUint32Val:
        return attribute.uint32_val();
    case EtAttribute::kUint64Val:
        return static_cast<std::int64_t>(attribute.uint64_val());
    case EtAttribute::kSint32Val:
        return attribute.sint32_val();
    case EtAttribute::kSint64Val:
        return attribute.sint64_val();
    case EtAttribute::kFixed32Val:
        return attribute.fixed32_val();
    case EtAttribute::kFixed64Val:
        return static_cast<std::int64_t>(attribute.fixed64_val());
    case EtAttribute::kSfixed32Val:
        return attribute.sfixed32_val();
    case EtAttribute::kSfixed64Val:
        return attribute.sfixed64_val();
    case EtAttribute::kBoolVal:
        return attribute.bool_val() ? 1 : 0;
    default:
        return std::nullopt;
    }
}

std::optional<std::int64_t> numberOf(const EtNode& node, std::string_view name)
{
    const EtAttribute* found = findAttribute(node, name);
    return found ? integerOf(*found) : std::nullopt;
}

Json valueOf(const EtAttribute& attribute)
{
    if (attribute.has_bool_val())
        return attribute.bool_val();
    if (attribute.has_string_val())
        return attribute.string_val();
    if (const auto number = integerOf(attribute))
        return *number;
    std::string text;
    if (!google::protobuf::util::MessageToJsonString(attribute, &text).ok())
        return {};
    Json whole = parseJson(text);
    if (!whole.is_object())
        return {};
    whole.erase("name");
    whole.erase("docString");
    return whole.empty() ? Json() : whole.front();
}

Json etNodeJson(std::string_view record)
{
    EtNode node;
    if (!parseMessage(messageBody(record), node))
        return {};
    Json json = {{"id", node.id()},
                 {"name", node.name()},
                 {"type", ChakraProtoMsg::NodeType_Name(node.type())},
                 {"ctrl_deps", std::vector(node.ctrl_deps().begin(), node.ctrl_deps().end())},
                 {"data_deps", std::vector(node.data_deps().begin(), node.data_deps().end())},
                 {"start_time_micros", node.start_time_micros()},
                 {"duration_micros", node.duration_micros()},
                 {"inputs", ioJson(node.inputs())},
                 {"outputs", ioJson(node.outputs())}};
    for (const EtAttribute& item : node.attr())
        json.emplace(item.name(), valueOf(item));
    return json;
}

} // namespace tracemend
