#pragma once

#include "core/base/Types.h"

#include <cstddef>

namespace tracemend {

/// Every number by which a rule reads the clock, with its reason.
namespace thresholds {

// How far the clocks may disagree.

/// A kernel in a sound trace seems to start less than this before its launch.
inline constexpr Nanos tolerableSkew = 5 * microsecond;
/// Starts and durations are rounded apart, so an op may seem to start this long before the end of what it follows.
inline constexpr Nanos rounding = 2 * microsecond;
/// A recorded wait is believed even if its op seems to start this early: the stamps of two streams differ.
inline constexpr Nanos recordedOverlap = 20 * microsecond;
/// A device op may seem to end this long after the call that waited for it has returned.
inline constexpr Nanos hostOverlap = 10 * microsecond;

/// Over a long capture the two clocks drift apart by up to this much.
inline constexpr Nanos clockDrift = 100 * microsecond;

// Streams.

/// A launch takes a few microseconds to reach an idle device. An op that starts later than this waited for something.
inline constexpr Nanos lateStart = 10 * microsecond;
/// An op starts within this time of the end of the op that it waited for,
inline constexpr Nanos streamWakeUp = 30 * microsecond;
/// or within this share of a long wait, since a device that has been idle is slower to start.
inline constexpr Nanos streamWakeUpShare = 20;
/// The first op of a stream that starts this long after its launch was behind work that the profiler never saw.
inline constexpr Nanos unseenBacklog = 100 * microsecond;

/// A stream that idles this long for no visible reason was waiting for something; less is the latency of launches.
inline constexpr Nanos unexplainedWait = 100 * microsecond;

/// Two places of a program are the same if this many launches and waiting calls agree on each side. It spans several
/// operators, and is less than a layer.
inline constexpr std::size_t repeatContext = 24;

// Runtime calls.

/// `wait_stream` records an event and waits for it within this time.
inline constexpr Nanos recordThenWait = 50 * microsecond;
/// A call that does not block returns well within this time.
inline constexpr Nanos longCall = 50 * microsecond;
/// A launch can block once this many ops are pending. The queue holds about a thousand commands, several for an op.
inline constexpr std::ptrdiff_t fullQueue = 200;

// Threads.

/// Python takes this long between two operators, so a shorter idle interval is no wait for another thread.
inline constexpr Nanos noticeableIdle = 20 * microsecond;
/// A helper thread with nothing open for this long is asleep, so some other thread must wake it.
inline constexpr Nanos asleep = 200 * microsecond;

/// Where the tensors say when a Gloo collective is needed, only an idle interval this long is taken for a wait as well.
/// A shorter one may merely have the collective's end in it.
inline constexpr Nanos blockedOnHost = 1000 * microsecond;
/// A thread that waited for a Gloo collective moves on within this time of its end, or within this share of the wait.
inline constexpr Nanos threadWakeUp = 2000 * microsecond;
inline constexpr Nanos threadWakeUpShare = 10;
/// A thread that polls for a kernel is idle for at least this long,
inline constexpr Nanos longIdle = 500 * microsecond;
/// and moves on within this time of its end: after it, or before, since the kernel sets its flag and then finishes.
inline constexpr Nanos pollingWakeUp = 100 * microsecond;

// Gap nodes.

/// Idle time below this is not worth a node.
inline constexpr Nanos shortestGap = 10 * microsecond;
/// In a very short trace that would be too coarse, so the limit is this share of its length.
inline constexpr Nanos shortestGapShare = 1000;
/// An operator's node takes later self time up to this many of the shortest gaps.
inline constexpr Nanos joinedSelfTime = 2;
/// A gap makes up for a shift of this many of the shortest gaps, which joined self time causes. More is real.
inline constexpr Nanos absorbedShift = 10;

} // namespace thresholds

} // namespace tracemend
