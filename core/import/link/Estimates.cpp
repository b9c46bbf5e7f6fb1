#include "core/import/link/Estimates.h"

#include <set>

namespace tracemend {
namespace {

struct Launched {
    Nanos time;
    OpIndex op;
};

/// Gives each op of a stream whose duration is unknown that of the last op with its name, or else of the next.
void borrowDurations(const std::vector<Launched>& stream, Trace& trace)
{
    std::unordered_map<NameId, Nanos> durations;
    for (const Launched& each : stream) {
        if (const Op& op = trace.ops[each.op]; !op.badTime)
            durations.try_emplace(op.name, op.duration);
    }
    for (const Launched& each : stream) {
        if (const Op& op = trace.ops[each.op]; !op.badTime)
            durations[op.name] = op.duration;
        else if (op.duration == 0)
            trace.ops.edit(each.op).duration = durations[op.name];
    }
}

/// When an op was launched, as far as is known.
Nanos launchTime(const Trace& trace, OpIndex op)
{
    if (const CallIndex call = trace.launch(op).call; call != none)
        return trace.calls[call].end();
    const OpIndex launcher = trace.ops[op].parent;
    return launcher != none && trace.ops[launcher].timed() ? trace.ops[launcher].start : trace.ops[op].start;
}

/// A device op cannot go on for long after a synchronize that began later and was still running when the op started.
void doubtOpsThatOutlastASynchronize(Trace& trace)
{
    std::vector<const Call*> syncs;
    for (CallIndex index{0}; index < trace.calls.size(); ++index) {
        if (const Call& call = trace.calls[index];
            call.start != noTime && trace.names.traits(call.name).role == CallRole::DeviceSync)
            syncs.push_back(&call);
    }
    std::set<std::string> devices;
    for (const Track& track : trace.tracks) {
        if (track.isStream)
            devices.insert(track.pid);
    }
    if (syncs.empty() || devices.size() != 1)
        return;

    std::ranges::sort(syncs, {}, &Call::start);
    constexpr Nanos mostSkew = 10 * millisecond;
    for (OpIndex index = trace.deviceBegin; index < trace.ops.size(); ++index) {
        const Op& op = trace.ops[index];
        const CallIndex launch = trace.launch(index).call;
        if (op.duration <= mostSkew || !op.timed() || launch == none)
            continue;
        const auto sync = std::ranges::lower_bound(syncs, trace.calls[launch].end(), {}, &Call::start);
        if (sync == syncs.end() || op.start > (*sync)->end() ||
            op.end() - (*sync)->end() <= std::max(mostSkew, op.duration / 2))
            continue;
        Op& invalid = trace.ops.edit(index);
        invalid.duration = 0;
        invalid.badTime = true;
    }
}

} // namespace

void estimateTimes(Trace& trace, const Progress& progress)
{
    doubtOpsThatOutlastASynchronize(trace);

    std::vector<std::vector<Launched>> streams(trace.tracks.size());
    std::vector<bool> affected(trace.tracks.size());
    for (OpIndex op = trace.deviceBegin; op < trace.ops.size(); ++op) {
        if (trace.ops[op].badTime || !trace.ops[op].timed())
            affected[trace.ops[op].track] = true;
    }
    if (std::ranges::count(affected, true) == 0)
        return;
    for (OpIndex op = trace.deviceBegin; op < trace.ops.size(); ++op) {
        progress.check();
        if (const Nanos time = affected[trace.ops[op].track] ? launchTime(trace, op) : noTime; time != noTime)
            streams[trace.ops[op].track].push_back({time, op});
    }

    for (std::vector<Launched>& stream : streams) {
        progress.check();
        std::ranges::stable_sort(stream, {}, &Launched::time);
        borrowDurations(stream, trace);
        std::vector<Nanos> nextStart(stream.size() + 1, maxTime);
        for (std::size_t at = stream.size(); at-- > 0;)
            nextStart[at] = trace.ops[stream[at].op].timed() ? trace.ops[stream[at].op].start : nextStart[at + 1];
        Nanos free = 0;
        for (std::size_t at = 0; at < stream.size(); ++at) {
            if (const Op& seen = trace.ops[stream[at].op]; seen.badTime || !seen.timed()) {
                Op& op = trace.ops.edit(stream[at].op);
                const Nanos limit = nextStart[at + 1];

                // The next op was in the queue already, so it began when this one ended.
                const bool wasAwaited = op.timed() && limit != maxTime && stream[at + 1].time <= op.start;
                if (wasAwaited && op.duration == 0)
                    op.duration = maxDuration;
                if (!op.timed())
                    op.start = std::max(free, std::min(stream[at].time, limit - op.duration));
                op.duration = std::clamp<Nanos>(limit - op.start, 0, op.duration);
                op.badTime = op.estimated = true;
            }
            free = std::max(free, trace.ops[stream[at].op].end());
        }
    }
}

} // namespace tracemend
