#pragma once

#include "core/base/Json.h"

namespace tracemend {

/// A field of a host record, whether the schema has it at the top level or among the `attrs`.
const Json& hostField(const Json& record, const char* name);
/// The `values`, `shapes` or `types` of a host record's `input` or `output`, in any schema.
const Json& hostIo(const Json& record, const char* side, const char* part);

} // namespace tracemend
