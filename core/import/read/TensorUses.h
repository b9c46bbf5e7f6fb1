#pragma once

#include "core/import/files/JsonFields.h"
#include "core/trace/TensorUse.h"

#include <vector>

namespace tracemend {

struct RecordTensors {
    std::vector<TensorUse> uses;
    bool anyOnDevice = false;
};

/// Checks the values of a record's inputs or outputs, and appends their tensors to those of the record.
void readTensorUses(fields::Value& values, bool isOutput, std::size_t depth, RecordTensors& found);

/// Whether an operator only makes a view or reads a shape, and so needs none of its tensor's data.
bool touchesNoData(std::string_view name);

} // namespace tracemend
