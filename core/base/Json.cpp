#include "core/base/Json.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// Builds a Json in linear time. The library's own builder searches an ordered object for each key that it adds.
class JsonBuilder final : public nlohmann::json_sax<Json> {
public:
    explicit JsonBuilder(Json& root) : m_slot(&root) {}

    /// How many bytes had been read at the first error.
    std::size_t errorAt() const { return m_errorAt; }

    bool null() override { return put(nullptr); }
    bool boolean(bool value) override { return put(value); }
    bool number_integer(number_integer_t value) override { return put(value); }
    bool number_unsigned(number_unsigned_t value) override { return put(value); }
    bool number_float(number_float_t value, const string_t& /*text*/) override { return put(value); }
    bool string(string_t& value) override { return put(value); }
    bool binary(binary_t& /*value*/) override { return false; }
    bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
    bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool parse_error(std::size_t at, const std::string& /*token*/, const Json::exception& /*error*/) override
    {
        m_errorAt = at;
        return false;
    }

    bool key(string_t& name) override
    {
        constexpr std::size_t mostSearched = 256; // past this, a repeated key is kept twice
        auto& members = m_open.back()->get_ref<Json::object_t&>();
        m_slot = members.size() < mostSearched ? &members[name] : &members.emplace_back(name, nullptr).second;
        return true;
    }

private:
    bool put(Json value)
    {
        if (!m_open.empty() && m_open.back()->is_array())
            m_slot = &m_open.back()->emplace_back();
        *m_slot = std::move(value);
        return true;
    }
    bool open(Json container)
    {
        put(std::move(container));
        m_open.push_back(m_slot);
        return true;
    }
    bool close()
    {
        m_open.pop_back();
        return true;
    }

    Json* m_slot;
    std::size_t m_errorAt = 0;
    std::vector<Json*> m_open;
};

} // namespace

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

std::size_t lineOfSyntaxError(std::string_view text)
{
    Json value;
    JsonBuilder builder(value);
    if (Json::sax_parse(text, &builder))
        return 0;
    const std::string_view sound = text.substr(0, std::max<std::size_t>(builder.errorAt(), 1) - 1);
    return 1 + static_cast<std::size_t>(std::ranges::count(sound, '\n'));
}

Json parseJson(std::string_view text)
{
    Json value;
    JsonBuilder builder(value);
    if (!Json::sax_parse(text, &builder))
        value = nullptr;
    return value;
}

} // namespace tracemend
