#include "core/import/read/HostRecord.h"

namespace tracemend {

const Json& hostField(const Json& record, const char* name)
{
    if (const Json& attributes = member(record, "attrs"); attributes.is_array()) {
        for (const Json& attribute : attributes) {
            if (const Json& key = member(attribute, "name");
                key.is_string() && key.get_ref<const std::string&>() == name)
                return member(attribute, "value");
        }
    }
    return member(record, name);
}

const Json& hostIo(const Json& record, const char* side, const char* part)
{
    const std::string wholeKey = std::string(side) + 's';
    const std::string partKey = std::string(side) + '_' + part;
    const Json& whole = member(record, wholeKey.c_str());
    if (whole.is_object())
        return member(whole, part);
    return std::string_view(part) == "values" ? whole : member(record, partKey.c_str());
}

} // namespace tracemend
