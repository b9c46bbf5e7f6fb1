#pragma once

#include "core/graph/Model.h"

namespace tracemend {

/// What a rank's device is doing. Where several hold at once, the first counts.
enum class StepPart : std::uint8_t {
    Compute,
    Transfer,
    Waiting,         ///< In a collective, for other ranks.
    IdleForHost,     ///< The next op has not been launched.
    IdleBetweenOps,  ///< It has, and is about to start.
    IdleUnexplained, ///< It has, and does not start for long.
};

inline constexpr std::size_t stepPartCount = 6;

/// "waiting for other ranks"
const char* describe(StepPart part);

/// What a rank did when, as recorded. With no device, its operators are its compute.
struct DeviceActivity {
    struct Span {
        Nanos begin = 0;
        Nanos end = 0;
        OpIndex op = none; ///< For idle time, the op that ends it.
        StepPart part = StepPart::Compute;
    };

    /// By their begin. They may overlap, and all communication is Transfer. The time between them is IdleForHost.
    std::vector<Span> spans;
    bool hasDevice = false;
};

/// O(n log n).
DeviceActivity findActivity(const Model& model);

} // namespace tracemend
