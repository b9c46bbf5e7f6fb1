#include "core/graph/rules/Rule.h"

namespace tracemend {

// Freeing memory may synchronize the device. It did if the device had work when the call began, and none after it.
void findBlockingFrees(Rule& rule)
{
    rule.forEachCall(CallRole::Free, [&](CallIndex, const Call& call) {
        const auto isDrained = [&](TrackIndex stream) {
            const Slot* last = rule.schedule.lastLaunched(stream, call.start);
            return !last || rule.couldAwait(call, last);
        };
        if (rule.endedDuring(call) && std::ranges::all_of(rule.schedule.streams, isDrained))
            rule.addHostWait(call, rule.lastOfEachStream(call), EdgeOrigin::Inferred);
    });
}

} // namespace tracemend
