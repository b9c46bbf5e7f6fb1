#pragma once

#include "core/base/Types.h"

#include <optional>
#include <string_view>

namespace tracemend {

/// The work of an operator or a kernel, whatever hardware does it.
struct Cost {
    std::int64_t operations = 0; ///< A multiplication and an addition count as two. 0 if it only moves data.
    std::int64_t bytes = 0;      ///< Read and written.
};

/// What a trace says of one call. All but the name are JSON arrays with an element for each argument or result.
struct RecordedCall {
    std::string_view name;
    std::string_view values;
    std::string_view shapes;
    std::string_view types;
    std::string_view resultShapes; ///< A device trace has no results.
    std::string_view resultTypes;
};

/// Whether an operator is a matrix product, a convolution or attention whose operations can be counted.
bool hasOperationCount(std::string_view name);
/// Whether its cost depends on the values of its arguments, and not only on their shapes and types.
bool costDependsOnValues(std::string_view name);

/// Nothing if the shapes were not recorded, or if they do not tell the operator's work.
std::optional<Cost> costOfCall(const RecordedCall& call);

} // namespace tracemend
