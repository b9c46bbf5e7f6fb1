#include "core/graph/rules/Rule.h"

namespace tracemend {
namespace {

/// How many ops had been launched at a time, and had not started.
std::ptrdiff_t pendingAt(const DeviceSchedule& schedule, Nanos time)
{
    std::ptrdiff_t pending = 0;
    for (const TrackIndex track : schedule.streams) {
        const DeviceSchedule::Stream& stream = schedule.byTrack[track];
        const auto launched = std::ranges::lower_bound(stream, time, {}, &Slot::launched);
        const auto started = std::ranges::lower_bound(stream, time, {}, &Slot::start);
        pending += launched - started;
    }
    return pending;
}

} // namespace

// A host that is far ahead of the device fills the queue of launches. Its next call then blocks until an op ends.
void findFullQueues(Rule& rule)
{
    for (CallIndex index{0}; index < rule.trace.calls.size(); ++index) {
        const Call& call = rule.trace.calls[index];
        const bool isLong = call.start != noTime && call.duration > thresholds::longCall;
        if (isLong && pendingAt(rule.schedule, call.start) >= thresholds::fullQueue)
            rule.addHostWait(call, {rule.endedDuring(call)}, EdgeOrigin::Inferred);
    }
}

} // namespace tracemend
