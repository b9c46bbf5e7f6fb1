#include "core/export/EtText.h"

#include "core/import/files/EtStream.h"
#include "core/import/files/InputFile.h"
#include "core/import/read/EtMessages.h"

#include "chakra_et.pb.h"

#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

namespace tracemend {
namespace {

void transcribe(const Path& et, OutputFile& file, Progress& progress,
                const std::function<std::string(const EtMetadata&)>& head,
                const std::function<void(const EtNode&, std::string&)>& body, std::string_view tail)
{
    if (const InputFile input = identify(et); input.kind != InputKind::Et)
        throw Failure(fmt::format("{} is not a Chakra ET: it is {}", printable(et.string()), input.description));
    const Source source(et);
    EtStream stream(source);
    EtMetadata metadata;
    parseMessage(stream.next().value_or(""), metadata);
    std::string text = head(metadata);
    EtNode node;
    while (const auto message = stream.next()) {
        progress.check();
        if (!parseMessage(*message, node))
            throw Failure(
                fmt::format("{}: the message at byte {} is not a valid node", source.name(), stream.record().offset()));
        body(node, text);
        if (text.size() > std::size_t{256} << 10) {
            file.write(text);
            text.clear();
        }
    }
    if (stream.cutShort())
        throw Failure(
            fmt::format("{} ends inside a message; tracemend-cli export keeps its whole nodes", source.name()));
    file.write(text += tail);
}

std::string jsonOf(const google::protobuf::Message& message)
{
    std::string text;
    if (!google::protobuf::util::MessageToJsonString(message, &text).ok())
        throw Failure("a message cannot be written as JSON");
    return jsonText(parseJson(text), 2);
}

std::string xmlText(std::string_view text)
{
    std::string result;
    for (const char c : printable(text))
        result += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : std::string(1, c);
    // XML has no way to write these two characters.
    for (const std::string_view forbidden : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
        for (std::size_t at = result.find(forbidden); at != npos; at = result.find(forbidden, at))
            result.replace(at, forbidden.size(), "\xEF\xBF\xBD");
    }
    return result;
}

} // namespace

std::string dotString(std::string_view text)
{
    std::string result = "\"";
    for (const char c : text)
        result += c == '\n'               ? "\\n"
                  : c == '&'              ? "&amp;"
                  : c == '"' || c == '\\' ? std::string{'\\', c}
                                          : std::string(1, c);
    return result + '"';
}

void writeEtAsJson(const Path& et, OutputFile& file, Progress& progress)
{
    transcribe(
        et, file, progress, jsonOf, [](const EtNode& node, std::string& text) { text += jsonOf(node); }, "");
}

std::size_t writeEtAsDot(const Path& et, OutputFile& file, Progress& progress)
{
    std::size_t nodes = 0;
    const auto body = [&nodes](const EtNode& node, std::string& text) {
        ++nodes;
        constexpr std::size_t longestLabel = 4000; // Graphviz cannot read a string of 16 KiB
        text += fmt::format("\t{0} [label={1} id={0} shape=box]\n", node.id(),
                            dotString(shortened(node.name(), longestLabel)));
        for (const std::uint64_t id : node.data_deps())
            text += fmt::format("\t{} -> {} [arrowhead=normal]\n", id, node.id());
        for (const std::uint64_t id : node.ctrl_deps())
            text += fmt::format("\t{} -> {} [arrowhead=tee]\n", id, node.id());
    };
    transcribe(
        et, file, progress, [](const EtMetadata&) { return "digraph {\n"; }, body, "}\n");
    return nodes;
}

void writeEtAsGraphMl(const Path& et, OutputFile& file, Progress& progress)
{
    const auto head = [](const EtMetadata&) {
        return R"(<?xml version="1.0" encoding="utf-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
  <key id="d0" for="node" attr.name="label" attr.type="string"/>
  <key id="d1" for="edge" attr.name="dependency" attr.type="string"/>
  <graph edgedefault="directed">
)";
    };
    const auto body = [](const EtNode& node, std::string& text) {
        text += fmt::format("    <node id=\"{}\"><data key=\"d0\">{}</data></node>\n", node.id(), xmlText(node.name()));
        std::map<std::uint64_t, const char*> edges;
        for (const std::uint64_t id : node.data_deps())
            edges[id] = "data";
        for (const std::uint64_t id : node.ctrl_deps())
            edges[id] = "control";
        for (const auto& [id, kind] : edges)
            text += fmt::format("    <edge source=\"{}\" target=\"{}\"><data key=\"d1\">{}</data></edge>\n", id,
                                node.id(), kind);
    };
    transcribe(et, file, progress, head, body, "  </graph>\n</graphml>\n");
}

} // namespace tracemend
