#include "core/base/Json.h"

#include <fmt/format.h>

namespace tracemend {

std::string jsonText(const Json& value, int indent)
{
    std::string text = value.dump(indent, ' ', false, Json::error_handler_t::replace);
    if (text.find_first_of("\x7F\xC2") == std::string::npos)
        return text;
    std::string escaped;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const bool lead = text[at] == '\xC2' && static_cast<unsigned char>(text[at + 1]) < 0xA0;
        at += lead ? 1 : 0;
        if (lead || text[at] == '\x7F')
            escaped += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[at]));
        else
            escaped += text[at];
    }
    return escaped;
}

Json parseJson(std::string_view text)
{
    Json value = Json::parse(text, nullptr, false);
    if (value.is_discarded())
        value = nullptr;
    return value;
}

} // namespace tracemend
