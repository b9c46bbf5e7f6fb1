#pragma once

#include "core/import/files/JsonFields.h"
#include "core/trace/TensorUse.h"

#include <vector>

namespace tracemend {

/// Checks the `inputs` or the `outputs` of a record, of any schema, and appends its tensors to those of the record.
void readTensorUses(fields::Value& side, bool isOutput, std::vector<TensorUse>& uses);

/// Whether an operator only makes a view or reads a shape, and so needs none of its tensor's data.
bool touchesNoData(std::string_view name);

} // namespace tracemend
