#include "core/present/Arguments.h"

#include "core/base/Format.h"
#include "core/base/Json.h"
#include "core/import/read/HostRecord.h"

#include <set>

namespace tracemend {
namespace {

/// "aten::add(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor" names self, other and alpha.
std::vector<std::string> namesInSchema(std::string_view schema)
{
    std::vector<std::string> names;
    std::string declared;
    int depth = 0;
    for (const char letter : schema.substr(std::min(schema.find('('), schema.size()))) {
        depth += letter == '(' || letter == '[' ? 1 : 0;
        depth -= letter == ')' || letter == ']' ? 1 : 0;
        if (depth > 1 || (depth == 1 && letter != ',')) {
            declared += letter;
            continue;
        }
        declared = declared.substr(0, declared.find('='));
        if (!declared.ends_with('*'))
            names.push_back(declared.substr(declared.rfind(' ') + 1));
        declared.clear();
        if (depth <= 0)
            break;
    }
    return names;
}

/// An ET has each list as a Python literal.
Json listOf(const Json& recorded)
{
    if (!recorded.is_string())
        return recorded;
    std::string text = recorded.get<std::string>();
    constexpr std::ptrdiff_t mostLists = 2000;
    if (std::ranges::count_if(text, [](char letter) { return letter == '[' || letter == '{'; }) > mostLists)
        return {};
    std::ranges::replace(text, '\'', '"');
    for (const auto& [python, json] : {std::pair("True", "true"), std::pair("False", "false")}) {
        for (std::size_t at = text.find(python); at != npos; at = text.find(python, at))
            text[at] = json[0];
    }
    return parseJson(text);
}

std::string shapeText(const Json& shape)
{
    std::string text;
    for (const char letter : jsonText(shape))
        text += letter == ',' ? ", " : std::string(1, letter);
    return text;
}

Argument argumentOf(const Json& value, const Json& shape, const std::string& type)
{
    constexpr std::string_view tensor = "Tensor(";
    const std::size_t first = type.find(tensor);
    if (first == npos && shape.is_array() && !shape.empty() && !type.starts_with("GenericList"))
        return {"", type + ' ' + shapeText(shape)};
    if (first == npos)
        return {"", textOf(value).empty() ? type : textOf(value)};

    const std::size_t begin = first + tensor.size();
    const std::string elements = type.substr(begin, type.find(')', begin) - begin);
    if (elements.starts_with("nullptr"))
        return {"", "None"};
    const Json& cells = first == 0 ? value : element(value, 0);
    const bool isSeveral = first > 0 && shape.size() != 1;
    const std::string count = isSeveral ? counted(shape.size(), "tensor") + ": " : "";
    return {"", count + elements + ' ' + shapeText(first == 0 || isSeveral ? shape : element(shape, 0)),
            integerOf(element(cells, 1))};
}

std::vector<Argument> argumentsOf(const Json& values, const Json& shapes, const Json& types,
                                  const std::vector<std::string>& names)
{
    std::vector<Argument> arguments;
    for (std::size_t at = 0; types.is_array() && at < types.size(); ++at) {
        Argument argument = argumentOf(element(values, at), element(shapes, at), textOf(types[at]));
        argument.name = at < names.size() ? names[at] : std::to_string(at);
        if (!argument.text.empty())
            arguments.push_back(std::move(argument));
    }
    return arguments;
}

/// The signatures of the operators that may name the tensors of an op: its own, its call's and those around it.
std::vector<Signature> signaturesAround(const Model& model, OpIndex op)
{
    std::vector<Signature> signatures;
    for (const Comm& comm : model.state.commsOf(op)) {
        if (comm.call != none)
            signatures.push_back(signatureOf(model, comm.call));
    }
    constexpr int levels = 3;
    for (int level = 0; level < levels && op != none; ++level, op = model.state.ops[op].parent)
        signatures.push_back(signatureOf(model, op));
    return signatures;
}

} // namespace

Signature signatureOf(const Model& model, OpIndex op)
{
    const Op& subject = model.state.ops[op];
    if (!subject.record) {
        const Json event = model.trace->eventJson(subject.event);
        const Json& fields = member(event, "args");
        return {argumentsOf(member(fields, "Concrete Inputs"), member(fields, "Input Dims"),
                            member(fields, "Input type"), {})};
    }
    const Json record = model.trace->recordJson(subject);
    const auto side = [&](const char* which, const std::vector<std::string>& names) {
        return argumentsOf(listOf(hostIo(record, which, "values")), listOf(hostIo(record, which, "shapes")),
                           listOf(hostIo(record, which, "types")), names);
    };
    return {side("input", namesInSchema(textOf(hostField(record, "op_schema")))), side("output", {})};
}

std::string sharedTensor(const Model& model, OpIndex writer, OpIndex reader)
{
    std::set<std::int64_t> written;
    for (const Signature& signature : signaturesAround(model, writer)) {
        // An operator that returns nothing writes into its arguments.
        const bool returnsTensor =
            std::ranges::any_of(signature.outputs, [](const Argument& result) { return result.storage.has_value(); });
        for (const Argument& argument : returnsTensor ? signature.outputs : signature.inputs)
            written.insert(argument.storage.value_or(0));
    }
    written.erase(0);
    for (const Signature& signature : signaturesAround(model, reader)) {
        for (const Argument& argument : signature.inputs) {
            if (written.contains(argument.storage.value_or(0)))
                return shortened(argument.text, 36);
        }
    }
    return {};
}

} // namespace tracemend
