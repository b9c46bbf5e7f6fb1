#include "core/import/link/GraphCapture.h"

#include "core/base/Format.h"

#include <fmt/format.h>

namespace tracemend {
namespace {

/// From each time on, how many captures are open. Any thread may launch into one, so threads are not told apart.
std::map<Nanos, int> countOpenCaptures(const Trace& trace)
{
    std::map<Nanos, int> open{{-maxTime, 0}};
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        const Call& call = trace.calls[index];
        const NameTraits traits = trace.names.traits(call.name);
        if (call.start != noTime && (traits.beginsCapture || traits.endsCapture))
            open[call.start] += traits.beginsCapture ? 1 : -1;
    }
    int sum = 0;
    int lowest = 0; // below 0 if a capture began before the recording
    for (auto& [time, count] : open)
        lowest = std::min(lowest, count = sum += count);
    for (auto& [time, count] : open)
        count -= lowest;
    return open;
}

} // namespace

void markCapturedLaunches(Trace& trace)
{
    const std::map<Nanos, int> open = countOpenCaptures(trace);
    std::size_t captured = 0;
    for (CallIndex index{0}; open.size() > 1 && index < trace.calls.size(); ++index) {
        const Call& call = trace.calls[index];
        if (call.hasWork || call.start == noTime || trace.names.traits(call.name).role != CallRole::KernelLaunch ||
            std::prev(open.upper_bound(call.start))->second == 0)
            continue;
        trace.calls.edit(index).captured = true;
        ++captured;
    }
    if (captured > 0)
        trace.notes.push_back(
            fmt::format("Rank {}: {} went into a graph that was being captured, and so ran no kernel.", trace.rank,
                        counted(captured, "launch")));
}

} // namespace tracemend
