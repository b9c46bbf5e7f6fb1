#include "core/trace/Op.h"

namespace tracemend {

const char* describe(Evidence evidence)
{
    constexpr const char* texts[] = {
        "none",
        "recorded: rf_id equals the event's Record function id",
        "recorded: seq_id equals the event's Sequence number",
        "inferred: same name and place in the thread's call tree",
        "recorded: taken from the device trace's own event",
        "stored in the input",
        "recorded: the innermost operator around the call with its correlation",
        "recorded: the innermost operator around the start of its flow",
        "inferred: its External id names an operator that fits in time",
        "inferred: the launcher of its neighbour in the stream",
        "made by hand",
    };
    return texts[static_cast<std::size_t>(evidence)];
}

const char* describe(UnlinkCause cause)
{
    constexpr const char* texts[] = {
        "",
        "launched before recording began",
        "the profiler dropped the launch call",
        "the correlation is 0 or absent",
        "several calls share the correlation",
        "the launcher that the file names is absent",
        "unlinked by hand",
    };
    return texts[static_cast<std::size_t>(cause)];
}

const char* describe(EdgeKind kind)
{
    constexpr const char* texts[edgeKindCount] = {"call",        "program order", "launch",          "stream order",
                                                  "stream wait", "host wait",     "thread hand-off", "group order",
                                                  "dependency"};
    return texts[static_cast<std::size_t>(kind)];
}

const char* describe(EdgeOrigin origin)
{
    constexpr const char* texts[] = {"recorded", "inferred", "stored", "by hand"};
    return texts[static_cast<std::size_t>(origin)];
}

} // namespace tracemend
