#pragma once

#include "core/graph/rules/DeviceSchedule.h"

namespace tracemend {

/// One `cudaStreamWaitEvent`, with what stands around it on its thread.
struct WaitCall {
    const Call* call = nullptr;
    const Sync* sync = nullptr;                   ///< Null unless a `cuda_sync` event names both streams.
    const DeviceSchedule::Slot* before = nullptr; ///< The last op that the thread had launched, or null.
    const DeviceSchedule::Slot* after = nullptr;  ///< The next one, or null.
    OpIndex collective = none;                    ///< If the call lies in a `wait` record: what that names.
    Nanos recordedAt = noTime;  ///< When the thread last recorded an event, if it has not waited since.
    bool followsRecord = false; ///< The thread has just recorded an event, as `wait_stream` does.
    /// For a recorded wait on a stream that runs nothing: the call by which that stream waits, if it has no event.
    Index relay = none;
    bool isRelay = false;
};

struct WaitCalls {
    std::vector<WaitCall> list; ///< In order of time.
    bool anyRecorded = false;
};

/// O(n log n).
WaitCalls explainWaitCalls(const Repaired& state, const DeviceSchedule& schedule);

} // namespace tracemend
