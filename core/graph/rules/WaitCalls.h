#pragma once

#include "core/graph/rules/DeviceSchedule.h"

namespace tracemend {

/// What the scopes around a `cudaStreamWaitEvent` say that it is for.
enum class WaitPurpose : std::uint8_t {
    Unknown,
    ForCollective, ///< It lies in a `wait` record.
    BeforeLaunch,  ///< PyTorch makes a collective's stream wait for the current one.
    OfLibrary,     ///< NCCL orders a launch with a stream of its own, which orders nothing that the program has.
};

/// One `cudaStreamWaitEvent`, with what stands around it on its thread.
struct WaitCall {
    const Call* call = nullptr;
    const Sync* sync = nullptr;                   ///< Null unless a `cuda_sync` event names both streams.
    const DeviceSchedule::Slot* before = nullptr; ///< The last op that the thread had launched, or null.
    const DeviceSchedule::Slot* after = nullptr;  ///< The next one, or null.
    WaitPurpose purpose = WaitPurpose::Unknown;
    OpIndex collective = none;  ///< If the call lies in a `wait` record: what that names.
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
