#include "core/import/comm/GraphReplays.h"

#include <map>

namespace tracemend {
namespace {

struct Capture {
    Nanos end = maxTime;
    Index launches = 0;                    ///< Of any kernel.
    std::vector<std::vector<Index>> calls; ///< For each launch of communication.
};

std::vector<Capture> listCaptures(const CapturedLaunches& captured, const Trace& trace)
{
    std::map<Nanos, Capture> byEnd{{maxTime, {}}};
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        if (const Call& call = trace.calls[index]; trace.names.traits(call.name).endsCapture)
            byEnd[call.start].end = call.start;
    }
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        if (trace.calls[index].captured)
            ++byEnd.lower_bound(trace.calls[index].start)->second.launches;
    }
    for (const auto& [time, calls] : captured)
        byEnd.lower_bound(time)->second.calls.push_back(calls);
    std::vector<Capture> captures;
    for (auto& entry : byEnd)
        captures.push_back(std::move(entry.second));
    return captures;
}

/// One launch of a graph.
struct Replayed {
    std::vector<LoneKernel*> kernels; ///< Those that communicate, in the order in which they ran.
    Index allKernels = 0;
};

bool sameCommunication(const Capture& a, const Capture& b, const CommCalls& calls)
{
    const auto facts = [&](Index call) {
        const CommEvidence& evidence = calls.list[call].evidence;
        return std::tuple(evidence.type(), evidence.bytes, evidence.group, evidence.localPeer);
    };
    return std::ranges::equal(a.calls, b.calls, [&](const auto& left, const auto& right) {
        return std::ranges::equal(left, right, {}, facts, facts);
    });
}

const Capture* findCapture(const Replayed& replay, Nanos launched, const std::vector<Capture>& captures,
                           const CommCalls& calls)
{
    const auto kernelFits = [&](const LoneKernel* kernel, const std::vector<Index>& captured) {
        return fits(kernel->type, calls.list[captured.front()]);
    };
    std::vector<const Capture*> fitting;
    for (const Capture& capture : captures) {
        if (capture.end <= launched && std::ranges::equal(replay.kernels, capture.calls, kernelFits))
            fitting.push_back(&capture);
    }
    // A graph that was captured before the recording may have the same collectives, but hardly as many kernels too.
    std::erase_if(fitting, [&](const Capture* capture) { return capture->launches != replay.allKernels; });
    const auto isLikeFirst = [&](const Capture* other) { return sameCommunication(*fitting.front(), *other, calls); };
    return !fitting.empty() && std::ranges::all_of(fitting, isLikeFirst) ? fitting.front() : nullptr;
}

} // namespace

void assignGraphReplays(std::vector<LoneKernel>& kernels, const CommCalls& calls, const CapturedLaunches& captured,
                        const Trace& trace)
{
    if (captured.empty())
        return;
    std::map<CallIndex, Replayed> replays;
    for (LoneKernel& kernel : kernels) {
        const CallIndex call = trace.launch(kernel.op).call;
        if (call != none && contains(trace.names[trace.calls[call].name], "Graph"))
            replays[call].kernels.push_back(&kernel);
    }
    for (OpIndex op = trace.deviceBegin; op < trace.ops.size(); ++op) {
        const auto found = replays.find(trace.launch(op).call);
        const std::string& name = trace.names[trace.ops[op].name];
        if (found != replays.end() && !name.starts_with("Memcpy") && !name.starts_with("Memset"))
            ++found->second.allKernels;
    }

    const std::vector<Capture> captures = listCaptures(captured, trace);
    for (const auto& [launch, replay] : replays) {
        const Capture* capture = findCapture(replay, trace.calls[launch].start, captures, calls);
        for (std::size_t at = 0; capture && at < replay.kernels.size(); ++at)
            replay.kernels[at]->capturedCalls = capture->calls[at];
    }
}

} // namespace tracemend
