#include "core/trace/Op.h"

#include "core/base/Assert.h"

namespace tracemend {

const char* describe(Evidence evidence)
{
    switch (evidence) {
    case Evidence::None:
        return "none";
    case Evidence::RecordId:
        return "recorded: rf_id equals the event's Record function id";
    case Evidence::SequenceNumber:
        return "recorded: seq_id equals the event's Sequence number";
    case Evidence::Structure:
        return "inferred: same name and place in the thread's call tree";
    case Evidence::OwnEvent:
        return "recorded: taken from the device trace's own event";
    case Evidence::Stored:
        return "stored in the input";
    case Evidence::Correlation:
        return "recorded: the innermost operator around the call with its correlation";
    case Evidence::Flow:
        return "recorded: the innermost operator around the start of its flow";
    case Evidence::ExternalId:
        return "inferred: its External id names an operator that fits in time";
    case Evidence::LaunchOrder:
        return "inferred: a launch that has no other device op, and fits in kind, order and time";
    case Evidence::Neighbours:
        return "inferred: the launcher of its neighbour in the stream";
    case Evidence::ByHand:
        return "made by hand";
    }
    TRACEMEND_UNREACHABLE();
}

const char* describe(UnlinkCause cause)
{
    switch (cause) {
    case UnlinkCause::None:
        return "";
    case UnlinkCause::BeforeRecording:
        return "launched before recording began";
    case UnlinkCause::LaunchLost:
        return "the profiler dropped the launch call";
    case UnlinkCause::NoCorrelation:
        return "the correlation is 0 or absent";
    case UnlinkCause::SharedCorrelation:
        return "several calls share the correlation";
    case UnlinkCause::NoParent:
        return "the launcher that the file names is absent";
    case UnlinkCause::ByHand:
        return "unlinked by hand";
    }
    TRACEMEND_UNREACHABLE();
}

const char* describe(EdgeOrigin origin)
{
    switch (origin) {
    case EdgeOrigin::Recorded:
        return "recorded";
    case EdgeOrigin::Program:
    case EdgeOrigin::Inferred:
        return "inferred";
    case EdgeOrigin::Stored:
        return "stored";
    case EdgeOrigin::ByHand:
        return "by hand";
    }
    TRACEMEND_UNREACHABLE();
}

} // namespace tracemend
