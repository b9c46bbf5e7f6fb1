#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// An argument or a result of an operator.
struct Argument {
    std::string name;                    ///< From the schema, or else its place.
    std::string text;                    ///< "float [64, 128]" for a tensor, and else its value.
    std::optional<std::int64_t> storage; ///< Of a tensor, or of the first in a list.
};

struct Signature {
    std::vector<Argument> inputs;
    std::vector<Argument> outputs;
};

/// What either trace says of an operator's arguments and results. Empty if they say nothing.
Signature signatureOf(const Model& model, OpIndex op);

/// The type and shape of a tensor that one op wrote and another read. Empty if the records show none.
std::string sharedTensor(const Model& model, OpIndex writer, OpIndex reader);

} // namespace tracemend
