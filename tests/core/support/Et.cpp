#include "tests/core/support/Et.h"

#include "chakra_et.pb.h"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <fstream>
#include <set>
#include <sstream>

namespace tracemend::test {
namespace {

using Attribute = ChakraProtoMsg::AttributeProto;

Json valueOf(const Attribute& attribute)
{
    switch (attribute.value_case()) {
    case Attribute::kBoolVal:
        return attribute.bool_val();
    case Attribute::kStringVal:
        return attribute.string_val();
    case Attribute::kInt32Val:
        return attribute.int32_val();
    case Attribute::kInt64Val:
        return attribute.int64_val();
    case Attribute::kUint64Val:
        return attribute.uint64_val();
    case Attribute::kDoubleVal:
        return attribute.double_val();
    case Attribute::kStringList:
        return Strings(attribute.string_list().values().begin(), attribute.string_list().values().end());
    default:
        return attribute.ShortDebugString();
    }
}

void setValue(Attribute& attribute, const Json& value)
{
    if (value.is_boolean()) {
        attribute.set_bool_val(value.get<bool>());
    } else if (value.is_string()) {
        attribute.set_string_val(value.get<std::string>());
    } else if (value.is_number_float()) {
        attribute.set_double_val(value.get<double>());
    } else if (value.is_array()) {
        for (const Json& item : value)
            attribute.mutable_string_list()->add_values(item.get<std::string>());
    } else {
        attribute.set_int64_val(value.get<std::int64_t>());
    }
}

} // namespace

std::string readFile(const Path& path)
{
    const std::ifstream file(path, std::ios::binary);
    if (!file)
        throw std::runtime_error("cannot read " + path.string());
    std::ostringstream text;
    text << file.rdbuf();
    return text.str();
}

Et Et::parse(const std::string& bytes)
{
    using google::protobuf::util::ParseDelimitedFromZeroCopyStream;
    google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
    ChakraProtoMsg::GlobalMetadata metadata;
    if (!ParseDelimitedFromZeroCopyStream(&metadata, &stream, nullptr))
        throw std::runtime_error("the ET has no metadata");
    Et et;
    bool cleanEnd = false;
    for (ChakraProtoMsg::Node node; ParseDelimitedFromZeroCopyStream(&node, &stream, &cleanEnd); node.Clear()) {
        ExportedNode& read = et.nodes.emplace_back();
        read.id = node.id();
        read.name = node.name();
        read.type = static_cast<NodeType>(node.type());
        read.controlDeps.assign(node.ctrl_deps().begin(), node.ctrl_deps().end());
        read.dataDeps.assign(node.data_deps().begin(), node.data_deps().end());
        read.start = static_cast<std::int64_t>(node.start_time_micros());
        read.duration = static_cast<std::int64_t>(node.duration_micros());
        read.inputs = node.inputs().values();
        for (const Attribute& attribute : node.attr())
            read.attributes[attribute.name()] = valueOf(attribute);
    }
    if (!cleanEnd)
        throw std::runtime_error("the ET has a broken message");
    return et;
}

Et Et::read(const Path& path)
{
    return parse(readFile(path));
}

std::string Et::bytes() const
{
    std::ostringstream out;
    ChakraProtoMsg::GlobalMetadata metadata;
    metadata.set_version("0.0.4");
    google::protobuf::util::SerializeDelimitedToOstream(metadata, &out);
    for (const ExportedNode& each : nodes) {
        ChakraProtoMsg::Node node;
        node.set_id(each.id);
        node.set_name(each.name);
        node.set_type(static_cast<ChakraProtoMsg::NodeType>(each.type));
        node.mutable_ctrl_deps()->Add(each.controlDeps.begin(), each.controlDeps.end());
        node.mutable_data_deps()->Add(each.dataDeps.begin(), each.dataDeps.end());
        node.set_start_time_micros(static_cast<std::uint64_t>(each.start));
        node.set_duration_micros(static_cast<std::uint64_t>(each.duration));
        for (const auto& item : each.attributes.items()) {
            Attribute& attribute = *node.add_attr();
            attribute.set_name(item.key());
            setValue(attribute, item.value());
        }
        google::protobuf::util::SerializeDelimitedToOstream(node, &out);
    }
    return out.str();
}

const ExportedNode& Et::named(std::string_view name, int nth) const
{
    for (const ExportedNode& node : nodes) {
        if (node.name == name && node["origin"] != "continued" && nth-- == 0)
            return node;
    }
    throw std::runtime_error("the ET has too few nodes named " + std::string(name));
}

const ExportedNode& Et::withId(std::uint64_t id) const
{
    const auto found = std::ranges::lower_bound(nodes, id, {}, &ExportedNode::id);
    if (found == nodes.end() || found->id != id)
        throw std::runtime_error("the ET has no node " + std::to_string(id));
    return *found;
}

Strings Et::measuredNames(bool onDevice) const
{
    Strings names;
    for (const ExportedNode& node : nodes) {
        if (node.measured() && node.onDevice() == onDevice)
            names.push_back(node.name);
    }
    return names;
}

Json Et::valuesOf(NodeType type, const char* attribute) const
{
    Json values = Json::array();
    for (const ExportedNode& node : nodes) {
        if (node.type == type)
            values.push_back(node[attribute]);
    }
    return values;
}

bool Et::dependsOn(const ExportedNode& later, const ExportedNode& earlier) const
{
    std::set<std::uint64_t> seen;
    for (std::vector<std::uint64_t> pending = later.dataDeps; !pending.empty();) {
        const ExportedNode& node = withId(pending.back());
        pending.pop_back();
        if (seen.insert(node.id).second)
            pending.insert(pending.end(), node.dataDeps.begin(), node.dataDeps.end());
    }
    return seen.contains(earlier.id);
}

std::int64_t Et::replay(bool freeDevice) const
{
    std::map<std::uint64_t, std::int64_t> finish;
    std::int64_t length = 0;
    for (const ExportedNode& node : nodes) {
        std::int64_t ready = 0;
        for (const std::uint64_t dependency : node.dataDeps)
            ready = std::max(ready, finish.at(dependency));
        finish[node.id] = ready + (freeDevice && node.onDevice() ? 0 : node.duration);
        length = std::max(length, finish[node.id]);
    }
    return length;
}

Strings Et::faults() const
{
    Strings found;
    if (nodes.empty())
        found.emplace_back("there are no nodes");
    std::set<std::uint64_t> seen;
    for (const ExportedNode& node : nodes) {
        if (!seen.empty() && node.id <= *seen.rbegin())
            found.push_back(node.name + " has an id that does not ascend");
        for (const auto* list : {&node.controlDeps, &node.dataDeps}) {
            const std::set<std::uint64_t> distinct(list->begin(), list->end());
            if (distinct.size() != list->size())
                found.push_back(node.name + " repeats a dependency");
            if (!std::ranges::all_of(distinct, [&](std::uint64_t id) { return seen.contains(id); }))
                found.push_back(node.name + " depends on no earlier node");
        }
        seen.insert(node.id);
    }
    return found;
}

} // namespace tracemend::test
