#pragma once

#include <algorithm>
#include <vector>

namespace tracemend {

/// The lower of the two middle values, if there are two. 0 if there is none.
template <typename Value>
Value median(std::vector<Value> values)
{
    if (values.empty())
        return Value();
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
}

} // namespace tracemend
