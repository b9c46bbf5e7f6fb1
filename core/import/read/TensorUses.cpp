#include "core/import/read/TensorUses.h"

#include "core/base/Limits.h"
#include "core/base/Numbers.h"

#include <algorithm>
#include <array>

namespace tracemend {
namespace {

/// A tensor is [id, storage, offset, elements, bytes of an element, device].
using TensorCells = std::array<std::string_view, 6>;

void addTensor(const TensorCells& cells, TensorUse use, std::vector<TensorUse>& uses)
{
    constexpr std::uint64_t mostElements = std::uint64_t{1} << 48;
    constexpr std::uint64_t longest = (1U << 29) - 1;
    const auto number = [&](std::size_t at, std::uint64_t most) {
        return std::min(parseInteger(cells[at]).value_or(0), most);
    };
    const std::uint64_t width = number(4, 64);
    const std::uint64_t bytes = number(3, mostElements) * width;
    use.storage = static_cast<std::uint32_t>(number(1, noId));
    if (use.storage == 0 || bytes == 0)
        return;
    use.begin = static_cast<std::uint32_t>(number(2, mostElements) * width / TensorUse::unit);
    use.length = std::clamp<std::uint64_t>(bytes / TensorUse::unit, 1, longest) & longest;

    // An operator that works in place returns its first argument.
    if (use.isOutput && !uses.empty()) {
        if (TensorUse& first = uses.front();
            first.storage == use.storage && first.begin == use.begin && first.length == use.length) {
            first.isOutput = true;
            return;
        }
    }
    uses.push_back(use);
}

// The recursion is bounded by the limit on nesting.
[[gnu::flatten]] void readArgument(fields::Value& value, const TensorUse& use, std::size_t depth, RecordTensors& found)
{
    if (!fields::isArray(value)) {
        fields::scalar(value, depth);
        return;
    }
    if (depth >= limits::nesting)
        fields::reject();
    TensorCells cells;
    std::size_t count = 0;
    bool endsInText = false;
    for (fields::Value cell : value.get_array()) {
        const char first = cell.raw_json_token()[0];
        endsInText = first == '"';
        if (first == '[')
            readArgument(cell, use, depth + 1, found);
        else
            cells[std::min(count++, cells.size() - 1)] = fields::scalar(cell, depth + 1);
    }
    if (count != cells.size() || !endsInText)
        return;
    addTensor(cells, use, found.uses);
    const std::string_view device = cells.back();
    found.anyOnDevice =
        found.anyOnDevice || device.starts_with("cuda:") || device.starts_with("xpu:") || device.starts_with("mtia:");
}

} // namespace

void readTensorUses(fields::Value& values, bool isOutput, std::size_t depth, RecordTensors& found)
{
    if (!fields::isArray(values)) {
        fields::scalar(values, depth);
        return;
    }
    TensorUse use{.isInput = !isOutput, .isOutput = isOutput, .inFirstArgument = !isOutput};
    for (fields::Value argument : values.get_array()) {
        readArgument(argument, use, depth + 1, found);
        use.inFirstArgument = false;
    }
}

bool touchesNoData(std::string_view name)
{
    static constexpr std::string_view views[] = {"_reshape_alias",
                                                 "_unsafe_view",
                                                 "alias",
                                                 "as_strided",
                                                 "as_strided_",
                                                 "chunk",
                                                 "contiguous",
                                                 "detach",
                                                 "detach_",
                                                 "expand",
                                                 "expand_as",
                                                 "flatten",
                                                 "is_pinned",
                                                 "is_same_size",
                                                 "lift_fresh",
                                                 "narrow",
                                                 "numpy_T",
                                                 "permute",
                                                 "record_stream",
                                                 "reshape",
                                                 "resize_",
                                                 "resolve_conj",
                                                 "resolve_neg",
                                                 "result_type",
                                                 "select",
                                                 "set_",
                                                 "size",
                                                 "slice",
                                                 "split",
                                                 "split_with_sizes",
                                                 "squeeze",
                                                 "squeeze_",
                                                 "stride",
                                                 "t",
                                                 "to",
                                                 "transpose",
                                                 "transpose_",
                                                 "unbind",
                                                 "unflatten",
                                                 "unsqueeze",
                                                 "unsqueeze_",
                                                 "view",
                                                 "view_as"};
    static_assert(std::ranges::is_sorted(views));
    constexpr std::string_view aten = "aten::";
    if (name.starts_with(aten))
        return std::ranges::binary_search(views, name.substr(aten.size()));
    return name == "detach" || name.ends_with("::_wrap_tensor_autograd") || name.ends_with("::_reinterpret_tensor");
}

} // namespace tracemend
