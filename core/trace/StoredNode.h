#pragma once

#include "core/base/Types.h"

namespace tracemend {

/// The values of the ET's `NodeType`.
enum class EtNodeType : std::uint8_t { Invalid, Metadata, MemoryLoad, MemoryStore, Compute, Send, Recv, Collective };

/// What a node of an ET says that its op does not.
struct StoredNode {
    EtNodeType type = EtNodeType::Compute;
    std::int8_t rounding = 0; ///< Its whole microseconds, less nearestMicros() of its op's duration.
    bool onHost : 1 = false;
    bool inStream : 1 = false;      ///< It names its stream, and is not one of the parts of a batch.
    bool hasSize : 1 = false;       ///< It has a `tensor_size`.
    bool hasOtherTypes : 1 = false; ///< Some attribute has a type that not every feeder reads.
};

} // namespace tracemend
