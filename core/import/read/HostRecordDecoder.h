#pragma once

#include "core/import/files/JsonFields.h"

namespace tracemend {

enum class HostPart : std::uint8_t { Values, Shapes, Types, Strides };

/// Goes through a host record of any schema, in one pass. HostRecord.h shows the layouts. The reader has:
///
///   token(value, depth)                   the text of a value that needs no decoding, checked or not as it likes
///   part(isOutput, part, value, depth)    one list of the inputs or the outputs
///   attribute(name, type, content)        one of the `attrs`, as three tokens
///   field(key, value)                     any other member
template <typename Reader>
void decodeHostRecord(fields::Object record, Reader& reader)
{
    using fields::is;
    using fields::Key;
    using fields::Value;

    const auto readSide = [&](Value& side, bool isOutput) {
        if (!fields::isObject(side))
            return reader.part(isOutput, HostPart::Values, side, 1);
        fields::forEach(side.get_object(), [&](Key key, Value& value) {
            if (is(key, "values"))
                reader.part(isOutput, HostPart::Values, value, 2);
            else if (is(key, "shapes"))
                reader.part(isOutput, HostPart::Shapes, value, 2);
            else if (is(key, "types"))
                reader.part(isOutput, HostPart::Types, value, 2);
            else if (is(key, "strides"))
                reader.part(isOutput, HostPart::Strides, value, 2);
            else
                reader.token(value, 2);
        });
    };
    const auto readAttribute = [&](Value item) {
        std::string_view name;
        std::string_view type;
        std::string_view content;
        fields::forEach(item.get_object(), [&](Key key, Value& value) {
            const std::string_view token = reader.token(value, 1);
            if (is(key, "name"))
                name = token;
            else if (is(key, "type"))
                type = token;
            else if (is(key, "value"))
                content = token;
            else if (is(key, "id")) // of a record that cut this one short
                fields::reject();
        });
        reader.attribute(name, type, content);
    };

    fields::forEach(record, [&](Key key, Value& value) {
        if (is(key, "inputs") || is(key, "outputs")) {
            readSide(value, is(key, "outputs"));
        } else if (is(key, "attrs") && fields::isArray(value)) {
            for (Value item : value.get_array())
                readAttribute(item);
        } else if (is(key, "input_shapes") || is(key, "output_shapes")) {
            reader.part(is(key, "output_shapes"), HostPart::Shapes, value, 1);
        } else if (is(key, "input_types") || is(key, "output_types")) {
            reader.part(is(key, "output_types"), HostPart::Types, value, 1);
        } else {
            reader.field(key, value);
        }
    });
}

} // namespace tracemend
