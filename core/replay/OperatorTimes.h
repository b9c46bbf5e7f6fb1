#pragma once

#include "core/graph/Model.h"

#include <functional>

namespace tracemend {

/// The time that belongs to one op, or to all ops of one kind.
struct OwnTime {
    double count = 0;
    Nanos host = 0;   ///< Self time: less its children, and less the time that it was blocked.
    Nanos device = 0; ///< Of the device ops that it launched itself.

    void add(const OwnTime& other)
    {
        count += other.count;
        host = addTime(host, other.host);
        device = addTime(device, other.device);
    }
};

/// By exported op. A device op has its own time only if no operator launched it, and the main thread's root has the
/// time between operators. Only the nodes from `first` up to `end` count. O(n).
ByOp<OwnTime> findOwnTimes(const Model& model, NodeIndex first = {}, NodeIndex end = none);

/// The name under which an op is summed up: a step's is without its number.
std::string kindNameOf(const Model& model, OpIndex op);

using TimesByName = std::map<std::string, OwnTime>;

/// Of the ops of the kept iterations.
TimesByName sumByName(const Model& model, const ByOp<OwnTime>& times);

} // namespace tracemend
