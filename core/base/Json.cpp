#include "core/base/Json.h"

namespace tracemend {

std::string jsonText(const Json& value, int indent)
{
    const std::string text = value.dump(indent, ' ', false, Json::error_handler_t::replace);
    // JSON allows DEL, and the control characters whose UTF-8 begins with this other byte.
    const bool mayHoldControls = text.find_first_of("\x7F\xC2") != std::string::npos;
    return mayHoldControls ? value.dump(indent, ' ', true, Json::error_handler_t::replace) : text;
}

std::size_t lineOfSyntaxError(std::string_view text)
{
    try {
        std::ignore = nlohmann::json::parse(text);
    } catch (const Json::parse_error& error) {
        const std::string_view sound = text.substr(0, std::max<std::size_t>(error.byte, 1) - 1);
        return 1 + static_cast<std::size_t>(std::ranges::count(sound, '\n'));
    } catch (const Json::out_of_range&) { // a number beyond a double
    }
    return 0;
}

Json parseJson(std::string_view text)
{
    // An object that keeps its order is searched for each key that is added, so a huge one is parsed sorted.
    constexpr std::ptrdiff_t mostKeysInOrder = 20'000;
    Json value = std::ranges::count(text, ':') <= mostKeysInOrder ? Json::parse(text, nullptr, false)
                                                                  : Json(nlohmann::json::parse(text, nullptr, false));
    return value.is_discarded() ? Json() : std::move(value);
}

} // namespace tracemend
