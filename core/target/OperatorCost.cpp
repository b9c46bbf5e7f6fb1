#include "core/target/OperatorCost.h"

#include "core/base/Json.h"
#include "core/trace/ElementSize.h"

#include <numeric>
#include <vector>

namespace tracemend {
namespace {

// Sizes are doubles here, so that absurd shapes cannot overflow. Real counts are exact in a double.
using Shape = std::vector<double>;

Shape shapeOf(const Json& json)
{
    Shape shape;
    for (std::size_t at = 0; element(json, at).is_number(); ++at)
        shape.push_back(std::max(json[at].get<double>(), 0.0));
    return shape;
}

double elementsOf(const Shape& shape)
{
    return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

struct Arguments {
    Json values;
    Json shapes;
    Json types;
    Json resultShapes;
    Json resultTypes;

    Shape shape(std::size_t at) const { return shapeOf(element(shapes, at)); }
    /// A device trace has each value as a string of Python, such as "[True, False]".
    Json value(std::size_t at) const
    {
        const Json& recorded = element(values, at);
        return recorded.is_string() ? parseJson(lowerCase(textOf(recorded).substr(0, 100))) : recorded;
    }
};

struct Count {
    double operations = 0;
    double resultElements = 0; ///< For a trace that has no results.
};

enum class Formula : std::uint8_t {
    Product,
    Convolution,
    TransposedConvolution,
    ConvolutionBackward,
    Attention,
    AttentionBackward,
};

/// Where an operator has the arguments that its formula needs.
struct Signature {
    std::string_view name;
    Formula formula;
    std::size_t first = 0;   ///< The first factor, or the query.
    bool headsFirst = false; ///< Attention on [batch, heads, sequence, size], and not [batch, sequence, heads, size].
    std::size_t stride = 0;  ///< Of a convolution,
    std::size_t padding = 0; ///< as are these.
    std::size_t dilation = 0;
};

constexpr Signature convolution(std::string_view name, std::size_t stride, std::size_t padding, std::size_t dilation)
{
    return {name, Formula::Convolution, 0, false, stride, padding, dilation};
}

constexpr Signature signatures[] = {
    {"aten::mm", Formula::Product},
    {"aten::bmm", Formula::Product},
    {"aten::mv", Formula::Product},
    {"aten::dot", Formula::Product},
    {"aten::_int_mm", Formula::Product},
    {"aten::_scaled_mm", Formula::Product},
    {"aten::_scaled_mm_v2", Formula::Product},
    {"aten::addmm", Formula::Product, 1},
    {"aten::addmm_", Formula::Product, 1},
    {"aten::_addmm_activation", Formula::Product, 1},
    {"aten::addmv", Formula::Product, 1},
    {"aten::addmv_", Formula::Product, 1},
    {"aten::addbmm", Formula::Product, 1},
    {"aten::baddbmm", Formula::Product, 1},
    {"aten::baddbmm_", Formula::Product, 1},
    convolution("aten::convolution", 3, 4, 5),
    convolution("aten::_convolution", 3, 4, 5),
    convolution("aten::cudnn_convolution", 3, 2, 4),
    convolution("aten::miopen_convolution", 4, 3, 5),
    convolution("aten::miopen_depthwise_convolution", 4, 3, 5),
    convolution("aten::_conv_depthwise2d", 4, 5, 6),
    convolution("aten::conv_depthwise3d", 4, 5, 6),
    {"aten::cudnn_convolution_transpose", Formula::TransposedConvolution},
    {"aten::miopen_convolution_transpose", Formula::TransposedConvolution},
    {"aten::convolution_backward", Formula::ConvolutionBackward},
    {"aten::_scaled_dot_product_flash_attention", Formula::Attention, 0, true},
    {"aten::_scaled_dot_product_flash_attention_for_cpu", Formula::Attention, 0, true},
    {"aten::_scaled_dot_product_efficient_attention", Formula::Attention, 0, true},
    {"aten::_scaled_dot_product_cudnn_attention", Formula::Attention, 0, true},
    {"aten::_cudnn_attention_forward", Formula::Attention, 0, true},
    {"aten::_flash_attention_forward", Formula::Attention},
    {"aten::_efficient_attention_forward", Formula::Attention},
    {"flash_attn::_flash_attn_forward", Formula::Attention},
    {"flash_attn_3::fwd", Formula::Attention},
    {"aten::_scaled_dot_product_flash_attention_backward", Formula::AttentionBackward, 1, true},
    {"aten::_scaled_dot_product_flash_attention_for_cpu_backward", Formula::AttentionBackward, 1, true},
    {"aten::_scaled_dot_product_efficient_attention_backward", Formula::AttentionBackward, 1, true},
    {"aten::_scaled_dot_product_cudnn_attention_backward", Formula::AttentionBackward, 1, true},
    {"aten::_cudnn_attention_backward", Formula::AttentionBackward, 1, true},
    {"aten::_flash_attention_backward", Formula::AttentionBackward, 1},
    {"aten::_efficient_attention_backward", Formula::AttentionBackward, 1},
    {"flash_attn::_flash_attn_backward", Formula::AttentionBackward, 1},
    {"flash_attn_3::bwd", Formula::AttentionBackward, 1},
};

const Signature* signatureOf(std::string_view name)
{
    const auto* found = std::ranges::find(signatures, name, &Signature::name);
    return found == std::end(signatures) ? nullptr : found;
}

std::optional<Count> countProduct(const Shape& left, const Shape& right, std::string_view type)
{
    if (left.empty() || right.empty())
        return std::nullopt;
    const double columns = right.size() == 1 ? 1 : right.back();
    const double valuesInElement = contains(type, "_x2") ? 2 : 1;
    return Count{2 * valuesInElement * elementsOf(left) * columns,
                 elementsOf(left) / std::max(left.back(), 1.0) * columns};
}

/// Each element of `applied` meets one filter. That is the output, or the input of a transposed convolution.
std::optional<Count> countFilters(const Shape& applied, const Shape& weight)
{
    if (applied.size() < 3 || weight.size() < 3)
        return std::nullopt;
    return Count{2 * elementsOf(applied) * elementsOf(weight) / std::max(weight[0], 1.0), elementsOf(applied)};
}

Shape convolvedShape(const Signature& signature, const Arguments& arguments)
{
    Shape shape = arguments.shape(0);
    const Shape weight = arguments.shape(1);
    const Shape stride = shapeOf(arguments.value(signature.stride));
    const Shape padding = shapeOf(arguments.value(signature.padding));
    const Shape dilation = shapeOf(arguments.value(signature.dilation));
    if (shape.size() < 3 || weight.size() != shape.size() || stride.empty() || padding.empty() || dilation.empty())
        return {};
    shape[1] = weight[0];
    for (std::size_t axis = 2; axis < shape.size(); ++axis) {
        const auto along = [axis](const Shape& list) { return list[std::min(axis - 2, list.size() - 1)]; };
        const double reach = shape[axis] + 2 * along(padding) - along(dilation) * (weight[axis] - 1) - 1;
        shape[axis] = std::max(std::floor(reach / std::max(along(stride), 1.0)) + 1, 0.0);
    }
    return shape;
}

std::optional<Count> countConvolution(const Signature& signature, const Arguments& arguments)
{
    constexpr std::size_t transposed = 6;
    const bool isGeneric = signature.name == "aten::convolution" || signature.name == "aten::_convolution";
    if (isGeneric && arguments.value(transposed) == true)
        return countFilters(arguments.shape(0), arguments.shape(1));
    const Shape recorded = shapeOf(element(arguments.resultShapes, 0));
    return countFilters(recorded.empty() ? convolvedShape(signature, arguments) : recorded, arguments.shape(1));
}

/// The gradients of the input and of the weight each cost as much as the forward pass.
std::optional<Count> countConvolutionBackward(const Arguments& arguments)
{
    constexpr std::size_t transposed = 7;
    constexpr std::size_t wanted = 10;
    const Shape input = arguments.shape(1);
    const Shape weight = arguments.shape(2);
    const auto forward = countFilters(arguments.value(transposed) == true ? input : arguments.shape(0), weight);
    const Json mask = arguments.value(wanted);
    if (!forward || !mask.is_array())
        return std::nullopt;
    const double ofInput = element(mask, 0) == true ? 1 : 0;
    const double ofWeight = element(mask, 1) == true ? 1 : 0;
    return Count{(ofInput + ofWeight) * forward->operations,
                 ofInput * elementsOf(input) + ofWeight * elementsOf(weight)};
}

/// As in PyTorch's counter, a causal mask saves nothing. Packed sequences have no batch axis, and unknown lengths.
std::optional<Count> countAttention(const Signature& signature, const Arguments& arguments)
{
    const Shape query = arguments.shape(signature.first);
    const Shape key = arguments.shape(signature.first + 1);
    const Shape value = arguments.shape(signature.first + 2);
    if (query.size() != 4 || key.size() != 4 || value.size() != 4)
        return std::nullopt;
    const double scores = query[0] * query[1] * query[2] * key[signature.headsFirst ? 2 : 1];
    if (signature.formula == Formula::Attention)
        return Count{2 * scores * (query[3] + value[3]), elementsOf(query)};
    // The backward pass computes the scores again, and then the gradients of four products.
    return Count{2 * scores * (3 * query[3] + 2 * value[3]), elementsOf(query) + elementsOf(key) + elementsOf(value)};
}

std::optional<Count> countOperations(const Signature& signature, const Arguments& arguments)
{
    switch (signature.formula) {
    case Formula::Product:
        return countProduct(arguments.shape(signature.first), arguments.shape(signature.first + 1),
                            textOf(element(arguments.types, signature.first)));
    case Formula::Convolution:
        return countConvolution(signature, arguments);
    case Formula::TransposedConvolution:
        return countFilters(arguments.shape(0), arguments.shape(1));
    case Formula::ConvolutionBackward:
        return countConvolutionBackward(arguments);
    case Formula::Attention:
    case Formula::AttentionBackward:
        return countAttention(signature, arguments);
    }
    return std::nullopt;
}

/// The bytes of each tensor, or list of tensors. Nothing if a list has no element type, as in a device trace.
std::optional<std::vector<double>> tensorBytes(const Json& shapes, const Json& types, bool listsAreSmall = false)
{
    std::vector<double> bytes;
    for (std::size_t at = 0; !element(shapes, at).is_null(); ++at) {
        const std::string type = textOf(element(types, at));
        if (type == "TensorList" && !listsAreSmall)
            return std::nullopt;
        const bool isNumber = !contains(type, "Tensor") && shapeOf(shapes[at]).empty();
        const bool isList = element(shapes[at], 0).is_array();
        double elements = isList ? 0 : elementsOf(shapeOf(shapes[at]));
        for (std::size_t item = 0; isList && item < shapes[at].size(); ++item)
            elements += elementsOf(shapeOf(shapes[at][item]));
        bytes.push_back(isNumber ? 0 : elements * static_cast<double>(elementSize(type)));
    }
    return bytes;
}

bool containsAny(std::string_view name, std::initializer_list<std::string_view> words)
{
    return std::ranges::any_of(words, [name](std::string_view word) { return contains(name, word); });
}

/// Whether an operator writes some elements of its first argument in place, and leaves the rest alone.
bool writesByIndex(std::string_view name)
{
    return name.ends_with('_') && containsAny(name, {"index_put", "index_copy", "index_add", "::scatter", "::put_"});
}

/// Whether the time of an operator that has no formula goes into reading and writing its tensors.
bool onlyMovesData(std::string_view name)
{
    if (name.starts_with("triton_"))
        return !name.starts_with("triton_tem_"); // a template is a matrix product or attention
    return name.starts_with("aten::") && !name.ends_with("mm") &&
           !containsAny(name, {"conv", "attention", "rnn", "lstm", "linalg", "linear", "matmul", "fft", "sort"});
}

double sumOf(const std::vector<double>& values)
{
    return std::accumulate(values.begin(), values.end(), 0.0);
}

/// `results` is empty if the trace has none.
double bytesMoved(std::string_view name, std::vector<double> inputs, std::vector<double> results)
{
    if (inputs.empty() || !name.starts_with("aten::"))
        return sumOf(inputs) + sumOf(results);
    const bool onlyWritesFirst = name == "aten::copy_" || name == "aten::fill_" || name == "aten::zero_";
    if (onlyWritesFirst)
        return sumOf(inputs);
    if (writesByIndex(name))
        return 2 * (sumOf(inputs) - inputs[0]);
    // A lookup reads no more of its table than it returns.
    const bool looksUp =
        !contains(name, "backward") && !name.ends_with('_') && containsAny(name, {"embedding", "::index", "::gather"});
    if (looksUp && results.empty())
        return 0;
    if (looksUp)
        inputs[0] = std::min(inputs[0], sumOf(results));
    return sumOf(inputs) + (results.empty() ? inputs[0] : sumOf(results));
}

} // namespace

bool hasOperationCount(std::string_view name)
{
    return signatureOf(name) != nullptr;
}

bool costDependsOnValues(std::string_view name)
{
    return contains(name, "conv");
}

std::optional<Cost> costOfCall(const RecordedCall& call)
{
    const Signature* signature = signatureOf(call.name);
    if (!signature && !onlyMovesData(call.name))
        return std::nullopt;
    const Arguments arguments{costDependsOnValues(call.name) ? parseJson(call.values) : Json(), parseJson(call.shapes),
                              parseJson(call.types), parseJson(call.resultShapes), parseJson(call.resultTypes)};
    const auto inputs = tensorBytes(arguments.shapes, arguments.types, writesByIndex(call.name));
    const auto results = tensorBytes(arguments.resultShapes, arguments.resultTypes);
    const auto count = signature ? countOperations(*signature, arguments) : Count();
    if (!inputs || !results || !count)
        return std::nullopt;

    double bytes = 0;
    if (signature) {
        const auto width = static_cast<double>(elementSize(textOf(element(arguments.types, signature->first))));
        bytes = sumOf(*inputs) + (results->empty() ? count->resultElements * width : sumOf(*results));
    } else {
        bytes = bytesMoved(call.name, *inputs, *results);
    }
    constexpr double absurd = 0x1p60;
    if (!(bytes > 0 && bytes < absurd && count->operations < absurd))
        return std::nullopt;
    return Cost{std::llround(count->operations), std::llround(bytes)};
}

} // namespace tracemend
