#include "core/comm/CommEvidence.h"

#include "core/io/Limits.h"
#include "core/read/HostFields.h"
#include "core/read/ProcessGroups.h"

namespace tracemend {
namespace {

/// For PyTorch's scalar types and for their C++ names. 0 if unknown.
std::int64_t elementSize(std::string_view type)
{
    constexpr std::pair<std::string_view, std::int64_t> sizes[] = {{"complexdouble", 16},
                                                                   {"complex<double>", 16},
                                                                   {"complexhalf", 4},
                                                                   {"complex", 8},
                                                                   {"float8", 1},
                                                                   {"float4", 1},
                                                                   {"bfloat16", 2},
                                                                   {"half", 2},
                                                                   {"double", 8},
                                                                   {"float", 4},
                                                                   {"long", 8},
                                                                   {"int64", 8},
                                                                   {"short", 2},
                                                                   {"int16", 2},
                                                                   {"int8", 1},
                                                                   {"char", 1},
                                                                   {"byte", 1},
                                                                   {"bool", 1},
                                                                   {"int", 4}};
    const std::string plain = lowerCase(type);
    for (const auto& [word, size] : sizes) {
        if (contains(plain, word))
            return size;
    }
    return 0;
}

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

/// The bytes of the tensors that an event's `Input Dims` and `Input type` describe.
std::int64_t shapeBytes(const Json& arguments)
{
    const Json& shapes = member(arguments, "Input Dims");
    std::int64_t total = -1;
    for (std::size_t input = 0; shapes.is_array() && input < shapes.size(); ++input) {
        const std::string type = textOf(element(member(arguments, "Input type"), input));
        std::int64_t bytes = type.starts_with("Scalar") ? 0 : elementSize(type);
        if (bytes == 0 || !shapes[input].is_array())
            continue;
        for (const Json& extent : shapes[input])
            bytes = product(bytes, integerOf(extent).value_or(-1));
        if (bytes >= 0)
            total = std::min(std::max<std::int64_t>(total, 0) + bytes, maxCommBytes);
    }
    return total;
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
    if (!arguments.contains("Collective name"))
        return;
    fill(name, textOf(member(arguments, "Collective name")));
    fill(source, std::string("the arguments of ") + whose);
    if (const std::int64_t size = elementSize(textOf(member(arguments, "dtype"))); size != 0) {
        // Only the root of a scatter has input, and a receive has none.
        std::int64_t elements = integerOf(member(arguments, "In msg nelems")).value_or(-1);
        if (elements <= 0 && (type() == CommType::Recv || type() == CommType::Scatter))
            elements = integerOf(member(arguments, "Out msg nelems")).value_or(-1);
        fill(bytes, -1, product(elements, size));
    }
    fill(group, textOf(member(arguments, "Process Group Name")));
    fillNumber(groupSize, 0, member(arguments, "Group size"));
    fill(members, rankList(member(arguments, "Process Group Ranks")));
    fill(members,
         stridedRanks(member(arguments, "Global rank start"), member(arguments, "Global rank stride"), groupSize));
    fillNumber(globalPeer, -1, member(arguments, type() == CommType::Send ? "Dst Rank" : "Src Rank"));
    fillNumber(localPeer, -1, member(arguments, "Rank"));
    fillNumber(sequence, -1, member(arguments, "Seq"));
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
    if (bytes <= 0 && (type() == CommType::Recv || type() == CommType::Scatter))
        bytes = std::max(bytes, tensorBytes(hostIo(record, "output", "values")));
    fillNumber(sequence, -1, inputs[at - 3].is_array() ? element(inputs[at - 3], 0) : inputs[at - 3]);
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

void CommEvidence::readOperator(const std::string& opName, const Json& record, const Json& arguments)
{
    const CommType stated = commTypeOf(opName);
    if (stated == CommType::Unknown)
        return;
    if (type() == CommType::Unknown)
        name = opName;
    fill(source, "the operator " + opName);
    const Json& inputs = hostIo(record, "input", "values");
    const bool pointToPoint = stated == CommType::Send || stated == CommType::Recv;
    if (!opName.starts_with("c10d::")) {
        fill(bytes, -1, tensorBytes(inputs));
        fill(bytes, -1, shapeBytes(arguments));
        if (const std::size_t arrow = opName.find(stated == CommType::Send ? "->" : "<-");
            pointToPoint && arrow != std::string::npos)
            fillNumber(localPeer, -1, opName.substr(arrow + 2));
    } else if (pointToPoint) {
        // (tensors, group, peer, tag); a receive from any source has no peer.
        const Json& values = inputs.is_array() ? inputs : member(arguments, "Concrete Inputs");
        const bool anySource = contains(opName, "any_source");
        if (!anySource)
            fillNumber(localPeer, -1, element(values, 2));
        fillNumber(tag, 0, element(values, anySource ? 2 : 3));
        fill(bytes, -1, tensorBytes(element(inputs, 0)));
    } else {
        const bool inPlace =
            stated == CommType::AllReduce || stated == CommType::Broadcast || stated == CommType::Reduce;
        const std::int64_t input = tensorBytes(element(inputs, inPlace ? 0 : 1));
        fill(bytes, -1, input >= 0 || stated != CommType::Scatter ? input : tensorBytes(element(inputs, 0)));
    }
}

} // namespace tracemend
