#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// The exported calls of one kernel that is taken for compute.
struct KernelCalls {
    struct Call {
        Nanos start = 0; ///< Of its own part, after the op before it in its stream.
        Nanos end = 0;
        OpIndex op = none;
    };

    std::string name;
    std::string launcher;    ///< An operator that launches it and has a collective's name, if there is one.
    std::vector<Call> calls; ///< The first few thousand.
    Index count = 0;
    Nanos time = 0;
};

/// By name. Empty for a job that is known to have one rank. O(n).
std::vector<KernelCalls> listComputeKernels(const Model& model);

/// The collective whose words a name has. `reduce`, `gather` and `scatter` alone are local operations.
CommType collectiveNamed(std::string_view name);

} // namespace tracemend
