#include "core/import/files/Header.h"

#include "core/base/JsonMender.h"

#include <cmath>

namespace tracemend {

Json parseHeader(std::string_view text)
{
    constexpr double largestWhole = 0x1p62;
    Json header = parseMended(text);
    for (std::vector<Json*> open{&header}; !open.empty();) {
        Json& value = *open.back();
        open.pop_back();
        if (value.is_structured()) {
            for (Json& inner : value)
                open.push_back(&inner);
        } else if (value.is_number_float()) {
            if (const double number = value; std::abs(number) < largestWhole && number == std::trunc(number))
                value = static_cast<std::int64_t>(number);
        }
    }
    return header;
}

} // namespace tracemend
