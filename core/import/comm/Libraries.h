#pragma once

#include "core/trace/Comm.h"

#include <optional>

namespace tracemend {

/// A kernel of a communication library.
struct KnownKernel {
    std::string_view pattern; ///< A shell pattern on its function's name, with the namespaces.
    CommType type = CommType::Unknown;
    bool movesData = true; ///< If not, it only prepares or signals.
};

/// An operator that communicates and leaves no `record_param_comms` of its own.
struct KnownOperator {
    std::string_view pattern; ///< A shell pattern on its name.
    CommType type = CommType::Unknown;
    int input = 0;  ///< The first tensor from this argument on is what it sends; -1 if no argument is.
    int group = -1; ///< The argument that names its process group; -1 if none does.
};

/// A kernel's name without its result type, its template arguments and its parameters.
std::string functionOf(std::string_view name);

/// False for an expert dispatch, which sends a token to each rank that needs it, so that its input is not its size.
bool sendsItsInput(std::string_view kernel);

/// Each is null for any other name.
const KnownKernel* findKernel(std::string_view name);
const KnownOperator* findOperator(std::string_view name);

} // namespace tracemend
