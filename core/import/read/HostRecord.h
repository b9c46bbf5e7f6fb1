#pragma once

#include "core/base/Json.h"

namespace tracemend {

// A host record has one of two layouts, which only these functions and decodeHostRecord() know:
//
//   schema 1.0.1   {"id", "name", "rf_id", ..., "inputs": [values], "input_shapes", "input_types", ...}
//   later          {"id", "name", "inputs": {"values", "shapes", "types"}, ..., "attrs": [{"name", "type", "value"}]}

/// A field of a record that has been parsed whole.
const Json& hostField(const Json& record, const char* name);

/// The `values`, `shapes` or `types` of its `input` or `output`.
const Json& hostIo(const Json& record, const char* side, const char* part);

} // namespace tracemend
