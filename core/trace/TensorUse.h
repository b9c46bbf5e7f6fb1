#pragma once

#include "core/base/Types.h"

#include <cstdint>

namespace tracemend {

/// A part of a storage that a host record has among its inputs or outputs.
struct TensorUse {
    /// Places count in units of this many bytes, which keeps them small.
    static constexpr std::uint64_t unit = 16;

    OpIndex op = none;
    std::uint32_t storage = 0;
    std::uint32_t begin = 0;
    std::uint32_t length : 29 = 0;
    bool isInput : 1 = false;
    bool isOutput : 1 = false;
    bool inFirstArgument : 1 = false;

    std::uint64_t end() const { return std::uint64_t{begin} + length; }
};

} // namespace tracemend
