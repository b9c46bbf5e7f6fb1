#include "core/import/comm/CommEvidence.h"

#include "core/base/Limits.h"
#include "core/import/read/HostRecord.h"
#include "core/import/read/ProcessGroups.h"
#include "core/trace/ElementSize.h"

namespace tracemend {
namespace {

/// -1 if either is negative, or if the product is absurd.
std::int64_t product(std::int64_t a, std::int64_t b)
{
    return a < 0 || b < 0 || (b != 0 && a > maxCommBytes / b) ? -1 : a * b;
}

bool isTensor(const Json& value)
{
    return value.is_array() && value.size() == 6 && value[5].is_string();
}

/// The bytes of a tensor, or of the tensors in a list or in a list of lists; -1 if the value is none of these.
std::int64_t tensorBytes(const Json& value)
{
    std::int64_t total = -1;
    std::vector<const Json*> pending{&value};
    while (!pending.empty()) {
        const Json& item = *pending.back();
        pending.pop_back();
        if (isTensor(item)) {
            const std::int64_t bytes = product(integerOf(item[3]).value_or(-1), integerOf(item[4]).value_or(-1));
            total = bytes < 0 ? total : std::min(std::max<std::int64_t>(total, 0) + bytes, maxCommBytes);
        } else if (item.is_array()) {
            for (const Json& inner : item)
                pending.push_back(&inner);
        }
    }
    return total;
}

/// The bytes of one input as an event's `Input Dims` and `Input type` describe it; -1 if it is no plain tensor.
std::int64_t shapeBytes(const Json& arguments, std::size_t input)
{
    const Json& shape = element(member(arguments, "Input Dims"), input);
    const std::string type = textOf(element(member(arguments, "Input type"), input));
    std::int64_t bytes = type.starts_with("Scalar") ? 0 : elementSize(type);
    if (bytes == 0 || !shape.is_array())
        return -1;
    for (const Json& extent : shape)
        bytes = product(bytes, integerOf(extent).value_or(-1));
    return bytes;
}

/// The bytes of one input, by the host record if there is one. -1 if it holds no tensor.
std::int64_t inputBytes(const Json& record, const Json& arguments, std::size_t input)
{
    const std::int64_t bytes = tensorBytes(element(hostIo(record, "input", "values"), input));
    return bytes >= 0 ? bytes : shapeBytes(arguments, input);
}

std::size_t inputCount(const Json& record, const Json& arguments)
{
    return std::max(hostIo(record, "input", "values").size(), member(arguments, "Input Dims").size());
}

std::int64_t firstInputBytes(const Json& record, const Json& arguments, int from)
{
    for (auto input = static_cast<std::size_t>(from); from >= 0 && input < inputCount(record, arguments); ++input) {
        if (const std::int64_t bytes = inputBytes(record, arguments, input); bytes >= 0)
            return bytes;
    }
    return -1;
}

/// "[52, 8, 4, 0]", or nothing for splits that are absent. Kineto writes them as text already.
std::string splitsText(const Json& splits)
{
    if (splits.is_string())
        return splits == "[]" ? "" : textOf(splits);
    std::string text;
    for (std::size_t at = 0; splits.is_array() && at < splits.size(); ++at)
        text += (at == 0 ? "[" : ", ") + textOf(splits[at]);
    return text.empty() ? text : text + ']';
}

template <typename Value>
void fill(Value& field, Value found)
{
    if (field.empty())
        field = std::move(found);
}

void fill(std::int64_t& field, std::int64_t unknown, std::int64_t found)
{
    if (field == unknown)
        field = found;
}

void fillNumber(std::int64_t& field, std::int64_t unknown, const Json& value)
{
    fill(field, unknown, integerOf(value).value_or(unknown));
}

std::vector<int> stridedRanks(const Json& start, const Json& stride, std::int64_t size)
{
    const std::int64_t first = integerOf(start).value_or(-1);
    const std::int64_t step = size == 1 ? 1 : integerOf(stride).value_or(-1);
    const auto isRank = [](std::int64_t value) { return value >= 0 && value < limits::ranks; };
    std::vector<int> ranks;
    if (isRank(first) && isRank(step) && step > 0 && isRank(size) && isRank(first + step * size)) {
        for (std::int64_t at = 0; at < size; ++at)
            ranks.push_back(static_cast<int>(first + at * step));
    }
    return ranks;
}

} // namespace

void CommEvidence::readEventArguments(const Json& arguments, const char* whose)
{
    // Ascend's collectives have their size, and no name.
    if (const std::int64_t size = elementSize(textOf(member(arguments, "data_type"))); size != 0) {
        fill(bytes, -1, product(integerOf(member(arguments, "count")).value_or(-1), size));
        fill(source, std::string("the arguments of ") + whose);
    }
    if (!arguments.contains("Collective name"))
        return;
    fill(name, textOf(member(arguments, "Collective name")));
    fill(source, std::string("the arguments of ") + whose);
    if (const std::int64_t size = elementSize(textOf(member(arguments, "dtype"))); size != 0) {
        const std::int64_t input = product(integerOf(member(arguments, "In msg nelems")).value_or(-1), size);
        fill(outputBytes, -1, product(integerOf(member(arguments, "Out msg nelems")).value_or(-1), size));
        fill(bytes, -1, product(elements, size));
        fill(bytes, -1, input <= 0 && type() == CommType::Recv ? outputBytes : input);
    }
    fill(inputSplits, splitsText(member(arguments, "In split size")));
    fill(outputSplits, splitsText(member(arguments, "Out split size")));
    fill(group, textOf(member(arguments, "Process Group Name")));
    fillNumber(groupSize, 0, member(arguments, "Group size"));
    fill(members, rankList(member(arguments, "Process Group Ranks")));
    fill(members,
         stridedRanks(member(arguments, "Global rank start"), member(arguments, "Global rank stride"), groupSize));
    fillNumber(globalPeer, -1, member(arguments, type() == CommType::Send ? "Dst Rank" : "Src Rank"));
    fillNumber(localPeer, -1, member(arguments, "Rank"));
    if (const auto count = integerOf(member(arguments, "Seq")))
        fill(sequence, -1, product(*count, 2));
}

void CommEvidence::readParamRecord(const Json& record)
{
    // Tensors may come first, so the fields are counted from the name: seq, group, rank, name, splits in and out.
    const Json& inputs = hostIo(record, "input", "values");
    std::size_t at = 3;
    while (inputs.is_array() && at < inputs.size() && !(inputs[at].is_string() && inputs[at - 1].is_number()))
        ++at;
    if (!element(inputs, at).is_string())
        return;
    fill(name, textOf(inputs[at]));
    fill(source, std::string("the host trace's record_param_comms"));
    if (at > 3)
        fill(bytes, -1, tensorBytes(inputs[0]));
    fill(outputBytes, -1, tensorBytes(hostIo(record, "output", "values")));
    if (bytes <= 0 && type() == CommType::Recv)
        bytes = std::max(bytes, outputBytes);
    fill(inputSplits, splitsText(element(inputs, at + 1)));
    fill(outputSplits, splitsText(element(inputs, at + 2)));
    const Json& counter = inputs[at - 3];
    if (const auto count = integerOf(counter.is_array() ? element(counter, 0) : counter))
        fill(sequence, -1, product(*count, 2) + (element(counter, 1) == true ? 1 : 0));
    if (inputs[at - 2].is_array())
        fill(group, textOf(element(inputs[at - 2], 0)));
    else
        fill(groupHandle, textOf(inputs[at - 2]));
    fill(group, textOf(hostField(record, "pg_name")));
    fillNumber(localPeer, -1, inputs[at - 1]);
    if (inputs.size() > at + 3)
        fillNumber(groupSize, 0, element(inputs, inputs.size() > at + 5 ? at + 5 : at + 3));
    else if (element(inputs, at + 1).is_array())
        fill(groupSize, 0, static_cast<std::int64_t>(inputs[at + 1].size()));
    fill(members, stridedRanks(element(inputs, at + 3), element(inputs, at + 4), groupSize));
}

void CommEvidence::readCall(const std::string& opName, const Json& record, const Json& arguments)
{
    const CommType stated = commTypeOf(opName);
    if (type() == CommType::Unknown)
        name = opName;
    fill(source, "the operator " + opName);
    const Json& recorded = hostIo(record, "input", "values");
    const Json& values = recorded.is_array() ? recorded : member(arguments, "Concrete Inputs");

    if (stated == CommType::Send || stated == CommType::Recv) {
        // The arguments are (tensors, group, peer, tag). A receive from any source has no peer.
        const bool anySource = contains(opName, "any_source");
        if (!anySource)
            fillNumber(localPeer, -1, element(values, 2));
        fillNumber(tag, 0, element(values, anySource ? 2 : 3));
        fill(bytes, -1, inputBytes(record, arguments, 0));
        if (const Json& shape = element(element(member(arguments, "Input Dims"), 0), 0); shape.is_array()) {
            elements = 1;
            for (const Json& extent : shape)
                elements = product(elements, integerOf(extent).value_or(-1));
        }
        return;
    }
    if (stated == CommType::AllReduce || stated == CommType::Broadcast || stated == CommType::Reduce) {
        fill(bytes, -1, inputBytes(record, arguments, 0));
        return;
    }

    // The arguments are (output, input, group, ...).
    const std::int64_t output = inputBytes(record, arguments, 0);
    const std::int64_t input = inputBytes(record, arguments, 1);
    fill(bytes, -1, input);
    fill(outputBytes, -1, output);
    if (const Json& shards = element(element(recorded, 0), 0); opName == "c10d::allgather_" && shards.is_array())
        fill(groupSize, 0, static_cast<std::int64_t>(shards.size()));
    else if (stated == CommType::AllGather && input > 0 && output >= input && output % input == 0)
        fill(groupSize, 0, output / input);
    else if (stated == CommType::ReduceScatter && output > 0 && input >= output && input % output == 0)
        fill(groupSize, 0, input / output);
    if (opName == "c10d::alltoall_base_") {
        fill(outputSplits, splitsText(element(values, 3)));
        fill(inputSplits, splitsText(element(values, 4)));
        if (const Json& splits = element(recorded, 4); splits.is_array())
            fill(groupSize, 0, static_cast<std::int64_t>(splits.size()));
    }
}

void CommEvidence::readAnnotation(const std::string& opName, const Json& record, const Json& arguments)
{
    const CommType stated = commTypeOf(opName);
    if (stated == CommType::Unknown)
        return;
    if (type() == CommType::Unknown)
        name = opName;
    fill(source, "the operator " + opName);
    std::int64_t sum = -1;
    for (std::size_t input = 0; input < inputCount(record, arguments); ++input) {
        if (const std::int64_t each = inputBytes(record, arguments, input); each >= 0)
            sum = std::min(std::max<std::int64_t>(sum, 0) + each, maxCommBytes);
    }
    fill(bytes, -1, sum);
    const std::size_t arrow = opName.find(stated == CommType::Send ? "->" : "<-");
    if ((stated == CommType::Send || stated == CommType::Recv) && arrow != npos)
        fillNumber(localPeer, -1, opName.substr(arrow + 2));
}

void CommEvidence::readLibraryOperator(const std::string& opName, const KnownOperator& known, const Json& record,
                                       const Json& arguments, const Groups& groups)
{
    if (type() == CommType::Unknown)
        name = describe(known.type);
    fill(source, "the operator " + opName);
    if (type() == known.type)
        fill(bytes, -1, firstInputBytes(record, arguments, known.input));
    const Json& named = element(hostIo(record, "input", "values"), static_cast<std::size_t>(known.group));
    if (named.is_string() && !textOf(named).starts_with('<') && (groups.empty() || groups.contains(textOf(named))))
        fill(group, textOf(named));
}

std::int64_t firstTensorBytes(const Trace& trace, const Op& op, int argument)
{
    const Json event = trace.eventJson(op.event);
    return firstInputBytes(trace.recordJson(op), member(event, "args"), argument);
}

} // namespace tracemend
