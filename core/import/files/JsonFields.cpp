#include "core/import/files/JsonFields.h"

#include "core/base/Limits.h"

namespace tracemend::fields {

// The recursion is bounded by the limit on nesting.
[[gnu::flatten]] void checkContainer(Value& value, std::size_t depth)
{
    if (depth >= limits::nesting)
        reject();
    if (isObject(value)) {
        forEach(value.get_object(), [depth](Key, Value& inner) { scalar(inner, depth + 1); });
        return;
    }
    for (Value inner : value.get_array())
        scalar(inner, depth + 1);
}

} // namespace tracemend::fields
