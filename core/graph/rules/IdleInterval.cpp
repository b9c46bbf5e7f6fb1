#include "core/graph/rules/IdleInterval.h"

namespace tracemend {

IdleInterval idleIntervalAt(const OpRows& ops, const std::vector<CallOrder::Entry>& thread, Nanos time)
{
    const auto next =
        std::ranges::partition_point(thread, [&](CallOrder::Entry entry) { return ops[entry.op].start < time; });
    IdleInterval idle;
    if (next != thread.end()) {
        idle.next = next->op;
        idle.end = ops[next->op].start;
    }
    if (next == thread.begin())
        return idle;

    idle.previous = std::prev(next)->op;
    OpIndex op = idle.previous;
    for (Index levels = std::prev(next)->depth + 1; levels > 0 && op != none; --levels, op = ops[op].parent) {
        if (!ops[op].timed())
            continue;
        if (ops[op].end() < time) {
            idle.begin = std::max(idle.begin, ops[op].end());
            continue;
        }
        idle.begin = std::max(idle.begin, ops[op].start);
        idle.end = std::min(idle.end, ops[op].end());
        idle.around = op;
        break;
    }
    return idle;
}

} // namespace tracemend
