#include "core/trace/ElementSize.h"

#include "core/base/Text.h"

namespace tracemend {

std::int64_t elementSize(std::string_view type)
{
    constexpr std::pair<std::string_view, std::int64_t> sizes[] = {{"complexdouble", 16}, {"complex<double>", 16},
                                                                   {"complexhalf", 4},    {"complex", 8},
                                                                   {"float8", 1},         {"float4", 1},
                                                                   {"bfloat16", 2},       {"half", 2},
                                                                   {"fp16", 2},           {"fp32", 4},
                                                                   {"fp64", 8},           {"double", 8},
                                                                   {"float", 4},          {"long", 8},
                                                                   {"int64", 8},          {"short", 2},
                                                                   {"int16", 2},          {"int8", 1},
                                                                   {"char", 1},           {"byte", 1},
                                                                   {"bool", 1},           {"int", 4}};
    const std::string plain = lowerCase(type);
    for (const auto& [word, size] : sizes) {
        if (contains(plain, word))
            return size;
    }
    return 0;
}

} // namespace tracemend
