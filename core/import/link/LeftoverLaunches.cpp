#include "core/import/link/LeftoverLaunches.h"

#include "core/base/Format.h"
#include "core/import/comm/Libraries.h"

#include <fmt/format.h>

#include <map>

namespace tracemend {
namespace {

/// A launch and a device op pair only within one of these.
enum class Work : std::uint8_t { Kernel, Communication, Copy, Memset };

std::optional<Work> workOfCall(const Trace& trace, const Call& call)
{
    const CallRole role = trace.names.traits(call.name).role;
    if (role == CallRole::AsyncCopy || role == CallRole::BlockingCopy)
        return Work::Copy;
    if (role != CallRole::KernelLaunch)
        return contains(trace.names[call.name], "Memset") ? std::optional(Work::Memset) : std::nullopt;
    if (call.op == none)
        return Work::Kernel;
    const NameId caller = trace.ops[call.op].name;
    const NameTraits traits = trace.names.traits(caller);
    const bool communicates =
        traits.commAnnotation || traits.commRecord || traits.commCall || findOperator(trace.names[caller]);
    return communicates ? Work::Communication : Work::Kernel;
}

Work workOfOp(const std::string& name)
{
    if (name.starts_with("Memcpy"))
        return Work::Copy;
    if (name.starts_with("Memset"))
        return Work::Memset;
    return findKernel(name) ? Work::Communication : Work::Kernel;
}

/// A device op with no launch. A stream runs its ops in the order of launch, so its neighbours say when that was.
struct Leftover {
    OpIndex op = none;
    Nanos earliest = noTime;
    Nanos latest = maxTime;
};

std::vector<Leftover> findLeftovers(const Trace& trace)
{
    ByTrack<std::vector<OpIndex>> streams(trace.tracks.size());
    for (OpIndex op = trace.deviceBegin; op < trace.ops.size(); ++op) {
        if (trace.ops[op].timed())
            streams[trace.ops[op].track].push_back(op);
    }
    const auto startOf = [&](OpIndex op) { return trace.ops[op].start; };
    std::vector<Leftover> leftovers;
    for (std::vector<OpIndex>& stream : streams) {
        std::ranges::stable_sort(stream, {}, startOf);
        Nanos previous = noTime;
        std::size_t unbounded = leftovers.size();
        for (const OpIndex op : stream) {
            const CallIndex call = trace.launch(op).call;
            if (call == none) {
                leftovers.push_back({op, previous, startOf(op)});
                continue;
            }
            previous = trace.calls[call].start;
            for (; unbounded < leftovers.size(); ++unbounded)
                leftovers[unbounded].latest = std::min(leftovers[unbounded].latest, previous);
        }
    }
    std::ranges::stable_sort(leftovers, {}, [&](const Leftover& each) { return startOf(each.op); });
    return leftovers;
}

class Pairer {
public:
    Pairer(const DeviceEvents& device, const std::vector<std::uint64_t>& callIds, Trace& trace)
        : m_device(device), m_callIds(callIds), m_trace(trace), m_lastPaired(trace.tracks.size(), noTime)
    {
        for (CallIndex index{0}; index < trace.calls.size(); ++index) {
            const Call& call = trace.calls[index];
            if (call.hasWork || call.captured || call.outside || call.start == noTime)
                continue;
            if (const auto work = workOfCall(trace, call))
                m_idle[*work].emplace(call.start, index);
        }
    }

    /// Takes the earliest idle launch that fits, and says whether that was for want of any better evidence.
    bool pair(const Leftover& leftover)
    {
        constexpr int mostTried = 64;
        const Op& op = m_trace.ops[leftover.op];
        const std::uint64_t id = externalIdOf(m_device.deviceOps[leftover.op - m_trace.deviceBegin]);
        auto& idle = m_idle[workOfOp(m_trace.names[op.name])];
        auto next = idle.lower_bound(std::max(leftover.earliest, m_lastPaired[op.track]));
        for (int tried = 0; tried < mostTried && next != idle.end() && next->first <= leftover.latest;
             ++tried, ++next) {
            const CallIndex call = next->second;
            const bool idsKnown = id != noId && m_callIds[call] != noId;
            if ((idsKnown && id != m_callIds[call]) || belongsToAnother(call, leftover.op))
                continue;
            m_lastPaired[op.track] = next->first;
            idle.erase(next);
            link(leftover.op, call, idsKnown ? Evidence::ExternalId : Evidence::LaunchOrder);
            return !idsKnown;
        }
        return false;
    }

private:
    /// Two sound correlations that differ are those of two launches.
    bool belongsToAnother(CallIndex call, OpIndex op) const
    {
        const std::uint64_t correlation = m_trace.calls[call].correlation;
        return m_trace.launch(op).cause == UnlinkCause::LaunchLost && correlation != 0 && correlation != noId;
    }

    void link(OpIndex index, CallIndex made, Evidence evidence)
    {
        Call& call = m_trace.calls.edit(made);
        call.hasWork = true;
        Launch& launch = m_trace.launches[index - m_trace.deviceBegin];
        launch.call = made;
        launch.cause = UnlinkCause::None;
        const OpIndex root = m_trace.tracks[call.track].root;
        Op& op = m_trace.ops.edit(index);
        op.parent = call.op != none ? call.op : root != none ? root : m_trace.process;
        op.evidence = evidence;
    }

    const DeviceEvents& m_device;
    const std::vector<std::uint64_t>& m_callIds;
    Trace& m_trace;
    std::map<Work, std::multimap<Nanos, CallIndex>> m_idle;
    ByTrack<Nanos> m_lastPaired;
};

} // namespace

std::uint64_t externalIdOf(const Event& event)
{
    return event.externalId == 0 || event.externalId == event.key ? noId : event.externalId;
}

void pairLeftoverLaunches(const DeviceEvents& device, const std::vector<std::uint64_t>& callIds, Trace& trace,
                          const Progress& progress)
{
    Pairer pairer(device, callIds, trace);
    std::size_t byOrder = 0;
    for (const Leftover& leftover : findLeftovers(trace)) {
        progress.check();
        byOrder += pairer.pair(leftover) ? 1 : 0;
    }
    if (byOrder > 0)
        trace.notes.push_back(
            fmt::format("Rank {}: {} with no usable correlation took, in order, the launches that had "
                        "no device op.",
                        trace.rank, counted(byOrder, "device op")));
}

} // namespace tracemend
